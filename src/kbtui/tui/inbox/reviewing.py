"""Reviews items in the background: the one on show, then the next, so that it is ready in time."""

from collections.abc import Callable, Collection, Sequence

from kbtui.api.base import KnowledgeBase
from kbtui.model.candidates import candidate_id_in
from kbtui.model.problems import Problem
from kbtui.model.triage import QueueItem, Review
from kbtui.tui.inbox.picks import Picks
from kbtui.tui.jobs import Job


class Reviewing:
    def __init__(self, base: KnowledgeBase, job: Job, arrived: Callable[[str], object]) -> None:
        #: By key. An outdated review stays on show until its successor arrives.
        self.picks: dict[str, Picks] = {}
        self._base = base
        self._job = job
        self._arrived = arrived
        self._current: set[str] = set()
        self._wanted: Sequence[QueueItem] = ()
        self._running: str | None = None

    def want(self, items: Sequence[QueueItem]) -> None:
        self._wanted = items
        item = next((each for each in items if each.key not in self._current), None)
        if item is None or (item.key == self._running and self._job.is_busy):
            return
        self._running = item.key

        def failed(message: str) -> None:
            self._take(Review(item, problems=(Problem(item.key, 1, "error", "review", message),)))

        group = self._base.candidates if candidate_id_in(item.key) else self._base.inbox
        self._job.run(lambda _: group.review(item.key), self._take, failed)

    def outdate(self, waiting: Collection[str]) -> None:
        self._job.cancel()
        self._current, self._running = set(), None
        self.picks = {key: picks for key, picks in self.picks.items() if key in waiting}

    def _take(self, review: Review) -> None:
        key = review.item.key
        picks = self.picks.setdefault(key, Picks(review))
        if picks.review.cards != review.cards:
            picks.left_out.clear()
        picks.review = review
        self._current.add(key)
        self._arrived(key)
        self.want(self._wanted)
