from pathlib import Path

import click

from kbtui.cli.changes import report
from kbtui.cli.options import dry_run_option, with_session
from kbtui.cli.session import Session


@click.command("init", epilog="Example: kbtui --root flights init --sample")
@click.option("--sample", is_flag=True, help="Add the sample documents on flights.")
@dry_run_option
@with_session
def command(session: Session, sample: bool, dry_run: bool) -> int:
    """Create a base in this folder, or in --root. No file is overwritten."""
    from kbtui.api.base import KnowledgeBase

    changes = KnowledgeBase.create(session.root or Path.cwd(), sample=sample, dry_run=dry_run)
    return report(session, changes, dry_run, "created")
