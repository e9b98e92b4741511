"""What a search returns."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from kbtui.model.documents import Card

Mode: TypeAlias = Literal["hybrid", "keyword", "vector"]
MODES: tuple[Mode, ...] = ("hybrid", "keyword", "vector")


@dataclass(frozen=True)
class Hit:
    card: Card
    score: float
    #: Any of `deprecated`, `expired`, `not_yet_effective` and `inbox`.
    flags: tuple[str, ...] = ()


@dataclass(frozen=True)
class SearchResult:
    """`held_back` counts the inbox documents that would have been among the hits."""

    hits: tuple[Hit, ...] = ()
    held_back: int = 0
    #: The question without its filters.
    text: str = ""
    #: What kept this search from being complete, in words for the user.
    notes: tuple[str, ...] = ()
