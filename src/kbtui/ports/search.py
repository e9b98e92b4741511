"""The indexes that find cards. Both apply `where` before the cut to `limit`."""

from collections.abc import Collection, Sequence
from typing import Protocol

from kbtui.model.filters import Filter
from kbtui.model.index import Vectors
from kbtui.model.terms import QueryTerm


class KeywordIndex(Protocol):
    def search(self, terms: Sequence[QueryTerm], where: Filter, limit: int) -> dict[str, float]:
        """Scores by `chunk_id`, best first: 0 to 1, the share of the best score possible."""


class VectorIndex(Protocol):
    def nearest(self, vector: Vectors, where: Filter, limit: int) -> dict[str, float]:
        """The cosine of each card's nearest passage by `chunk_id`, best first."""

    def similarities(self, vector: Vectors, chunk_ids: Collection[str]) -> dict[str, float]:
        """The same for given cards. Those without vectors are left out."""
