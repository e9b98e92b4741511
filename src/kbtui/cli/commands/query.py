from datetime import date
from typing import TYPE_CHECKING, Any

import click

from kbtui.cli.batch import run_batch
from kbtui.cli.options import Day, filter_option, no_sync_option, with_session
from kbtui.cli.session import Session
from kbtui.model.search import MODES, Mode, SearchResult
from kbtui.model.terminal import counted, one_line

if TYPE_CHECKING:
    from rich.console import Console


@click.command("query", epilog='Example: kbtui query "quiet lounge" --filter airport=LHR')
@click.argument("words", nargs=-1, metavar="TEXT")
@click.option("-k", type=click.IntRange(min=1), default=5, metavar="N", help="How many cards.")
@filter_option
@click.option("--mode", type=click.Choice(MODES), default="hybrid")
@click.option("--as-of", type=Day(), help="Judge validity dates on this day.")
@click.option("--all", "include_all", is_flag=True, help="Treat inbox and old cards like others.")
@click.option("--batch", is_flag=True, help="Read a question a line; print a JSON line each.")
@no_sync_option
@with_session
def command(
    session: Session,
    words: tuple[str, ...],
    k: int,
    filters: tuple[str, ...],
    mode: Mode,
    as_of: date | None,
    include_all: bool,
    batch: bool,
    no_sync: bool,
) -> int:
    """Find the cards that best match a question."""
    if batch == bool(words):
        raise click.UsageError("give either a question or --batch")

    def search(text: str) -> SearchResult:
        with session.progress() as on_progress:
            result = session.base.search.query(
                text,
                k=k,
                filters=filters,
                mode=mode,
                as_of=as_of,
                include_all=include_all,
                sync=not no_sync,
                on_progress=on_progress,
            )
        session.warn(*result.notes)
        return result

    if batch:
        search("")  # A faulty --filter is one usage error, not a failure on every line.
        return run_batch(session, lambda text: _json(search(text)), _json(SearchResult()))
    result = search(" ".join(words))
    session.result(_json(result), lambda console: _render(console, result))
    return 0


def _json(result: SearchResult) -> dict[str, Any]:
    results = [
        {
            "chunk_id": hit.card.chunk_id,
            "kb_id": hit.card.doc_id,
            "title": hit.card.title,
            "text": hit.card.text,
            "metadata": hit.card.metadata,
            "score": round(hit.score, 4),
            "file_path": hit.card.file_path,
            "line_start": hit.card.line_start,
            "flags": hit.flags,
        }
        for hit in result.hits
    ]
    return {"results": results, "held_back": result.held_back, "notes": result.notes}


def _render(console: "Console", result: SearchResult) -> None:
    from rich.padding import Padding
    from rich.text import Text

    for hit in result.hits:
        card = hit.card
        title = (one_line(card.context), "bold")
        console.print(
            Text.assemble(
                (f"{hit.score:.2f}  ", "cyan"), title, (" " + " ".join(hit.flags), "yellow")
            )
        )
        console.print(
            "      " + one_line(f"{card.file_path}:{card.line_start}"), style="dim", soft_wrap=True
        )
        console.print(
            Padding(one_line(card.summary or card.text)[:240], (0, 0, 1, 6), expand=False)
        )
    if not result.hits:
        console.print("No card matches.")
    if result.held_back:
        console.print(f"{counted(result.held_back, 'inbox document')} held back; --all shows them.")
