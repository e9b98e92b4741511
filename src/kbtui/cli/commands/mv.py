import click

from kbtui.cli.changes import carry_out
from kbtui.cli.options import dry_run_option, with_session
from kbtui.cli.session import Session


@click.command("mv", epilog="Example: kbtui mv knowledge/hacks/fares.md knowledge/pricing/")
@click.argument("path")
@click.argument("destination", metavar="DEST")
@dry_run_option
@with_session
def command(session: Session, path: str, destination: str, dry_run: bool) -> int:
    """Move or rename, and repair the links.

    PATH is a document, a folder or a kb_id. Links to it and from it are both repaired.
    """
    return carry_out(session, session.base.edits.move(path, destination), dry_run)
