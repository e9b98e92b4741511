import click

from kbtui.cli.changes import carry_out
from kbtui.cli.options import dry_run_option, with_session
from kbtui.cli.session import Session


@click.command("new", epilog='Example: kbtui new hack "Split tickets" --to hacks/fares')
@click.argument("kind", metavar="TYPE")
@click.argument("title")
@click.option("--to", "folder", metavar="FOLDER", help="By default, where most of its type are.")
@dry_run_option
@with_session
def command(session: Session, kind: str, title: str, folder: str | None, dry_run: bool) -> int:
    """Create a draft from the template for its type."""
    return carry_out(
        session, session.base.edits.new(kind, title, folder=folder), dry_run, "created"
    )
