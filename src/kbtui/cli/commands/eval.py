from typing import TYPE_CHECKING, Any

import click

from kbtui.cli.options import no_sync_option, with_session
from kbtui.cli.session import Session
from kbtui.model.evaluation import EvalReport
from kbtui.model.search import MODES, Mode
from kbtui.model.terminal import one_line

if TYPE_CHECKING:
    from rich.console import Console


@click.command("eval")
@click.option("--queries", metavar="FILE", help="By default, eval/test_queries.yaml.")
@click.option("--min-recall", type=click.FloatRange(0, 1), help="Exit with 1 below this.")
@click.option("--mode", type=click.Choice(MODES), default="hybrid")
@no_sync_option
@with_session
def command(
    session: Session, queries: str | None, min_recall: float | None, mode: Mode, no_sync: bool
) -> int:
    """Run the test queries, and report what search found and missed."""
    evaluation = session.base.evaluation
    with session.progress() as on_progress:
        cases = evaluation.cases(queries)
        report = evaluation.run(cases, mode=mode, sync=not no_sync, on_progress=on_progress)
    for each in report.results:
        session.warn(
            *(f"{each.case.id}: no document has the kb_id '{i}'" for i in each.unknown_ids)
        )
    session.result(_json(report), lambda console: _render(console, report))
    recall = report.summary["recall_at_k"]
    if min_recall is not None and recall < min_recall:
        session.warn(f"recall is {recall:.3f}, below {min_recall}")
        return 1
    return 0


def _json(report: EvalReport) -> dict[str, Any]:
    queries = [
        {
            "query_id": each.case.id,
            "recall_at_k": each.recall_at_k,
            "found": each.found,
            "missed": each.missed,
            "actual_results": each.actual_results,
            "unknown_ids": each.unknown_ids,
        }
        for each in report.results
    ]
    return {"summary": report.summary, "queries": queries}


def _render(console: "Console", report: EvalReport) -> None:
    for each in report.results:
        if each.missed:
            console.print(one_line(f"{each.case.id}: {each.case.query}"), style="bold")
            console.print("  missed " + one_line(", ".join(each.missed)), style="red")
            console.print("  got " + one_line(", ".join(each.actual_results)), style="dim")
    console.print("  ".join(f"{name} {value:.3f}" for name, value in report.summary.items()))
