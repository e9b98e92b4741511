"""Records what each stage of a search found, and how long it took."""

import time
from collections.abc import Mapping

from kbtui.model.search import Stage

Scores = dict[str, float]


def best_first(scores: Mapping[str, float]) -> Scores:
    return dict(sorted(scores.items(), key=lambda item: (-item[1], item[0])))


class Trace:
    def __init__(self) -> None:
        self.stages: list[Stage] = []
        self._since = time.perf_counter()

    def record(self, name: str, scores: Mapping[str, float], note: str = "") -> None:
        """Ends a stage, which began when the one before it ended."""
        now = time.perf_counter()
        self.stages.append(Stage(name, (now - self._since) * 1000, best_first(scores), note))
        self._since = now
