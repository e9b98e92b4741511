import click

from kbtui.cli.changes import carry_out
from kbtui.cli.options import dry_run_option, with_session
from kbtui.cli.session import Session


@click.command("rm", epilog="Example: kbtui rm knowledge/hacks/old-fares.md --dry-run")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@dry_run_option
@with_session
def command(session: Session, paths: tuple[str, ...], dry_run: bool) -> int:
    """Move documents to the trash. `kbtui undo` brings them back."""
    return carry_out(session, session.base.edits.delete(paths), dry_run)
