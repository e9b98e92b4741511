"""The candidates that wait for a curator, as last read from the journal."""

from typing import TYPE_CHECKING

from textual.dom import DOMNode
from textual.signal import Signal

from kbtui.api.base import KnowledgeBase
from kbtui.tui.jobs import Job

if TYPE_CHECKING:
    from kbtui.model.candidates import Candidate

_ORDERS = ("quality", "acceptances", "novelty", "users", "recency")


class PendingCandidates:
    def __init__(self, app: DOMNode, base: KnowledgeBase, job: Job) -> None:
        self.changed: Signal[None] = Signal(app, "candidates changed")
        self.items: list[Candidate] = []
        self.order = _ORDERS[0]
        #: Why the journal cannot be read, if it cannot.
        self.trouble = ""
        self._app = app
        self._base = base
        self._job = job

    def read(self) -> None:
        self._job.run(
            lambda _: self._base.candidates.all(sort=self.order),
            self._take,
            lambda message: self._take([], message),
        )

    def sort_by_next(self) -> None:
        self.order = _ORDERS[(_ORDERS.index(self.order) + 1) % len(_ORDERS)]
        self.read()

    def _take(self, items: list["Candidate"], trouble: str = "") -> None:
        for note in self._base.take_notes():
            self._app.app.notify(note, severity="warning")
        if trouble and trouble != self.trouble:
            self._app.app.notify(trouble, title="No candidates are shown", severity="warning")
        is_new = _versions(items) != _versions(self.items)
        self.items, self.trouble = items, trouble
        if is_new:
            self.changed.publish(None)


def _versions(candidates: list["Candidate"]) -> list[object]:
    """Recency fades by the second, so two readings are never equal."""
    return [(each.id, each.updated_at, each.quality_score) for each in candidates]
