"""BM25 over FTS5, one query term at a time, so that scores can be put on a fixed scale."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from kbtui.adapters.sqlite.database import LIST, listed
from kbtui.adapters.sqlite.selection import best_cards, best_parents, parentage, passing
from kbtui.adapters.sqlite.store import SqliteStore
from kbtui.model.filters import Filter
from kbtui.model.terms import QueryTerm

# FTS5's constant k1 is 1.2, so one term can earn at most this times its rarity.
_MOST_A_TERM_EARNS = 2.2
_POSTINGS = "SELECT rowid, -bm25(keywords, 2, 2, 1, 1) FROM keywords WHERE keywords MATCH ?"
_MOST_TOKENS_KEPT = 256

#: The numbers of the cards that hold a token, and how strongly each does.
Postings = tuple[NDArray[np.int64], NDArray[np.float64]]


@dataclass
class _Kept:
    """Both stages read the same postings, and so does the next key press."""

    generation: str
    card_count: int
    postings: dict[str, Postings] = field(default_factory=dict)
    parentage: tuple[list[str], NDArray[np.int64]] | None = None


class SqliteKeywords:
    def __init__(self, store: SqliteStore) -> None:
        self._store = store
        self._kept: _Kept | None = None

    def holders(self, tokens: Collection[str]) -> dict[str, int]:
        sql = f"SELECT term, doc FROM vocabulary WHERE term IN {LIST}"
        return dict(self._store.database.rows(sql, listed(tokens)))

    def completions(self, prefix: str, limit: int) -> list[str]:
        sql = (
            "SELECT term FROM vocabulary WHERE term BETWEEN ? AND ? ORDER BY doc DESC, term LIMIT ?"
        )
        return self._store.database.column(sql, prefix, prefix + "\U0010ffff", limit)

    def search(self, terms: Sequence[QueryTerm], where: Filter, limit: int) -> dict[str, float]:
        with self._store.reading():
            allowed = passing(self._store.database, where)
            scores = sum(self._earnings(terms, allowed), np.zeros(len(allowed)))
            return best_cards(self._store.database, _matches(scores), limit)

    def search_parents(
        self, terms: Sequence[QueryTerm], where: Filter, limit: int
    ) -> dict[str, float]:
        with self._store.reading():
            kept = self._current()
            names, places = kept.parentage = kept.parentage or parentage(self._store.database)
            scores = np.zeros(len(names))
            for earned in self._earnings(terms, passing(self._store.database, where)):
                best, holders = np.zeros(len(names)), np.flatnonzero(earned)
                np.maximum.at(best, places[holders], earned[holders])
                scores += best
            return best_parents(names, _matches(scores), limit)

    def _earnings(
        self, terms: Sequence[QueryTerm], allowed: NDArray[np.bool_]
    ) -> Iterator[NDArray[np.float64]]:
        """What each term adds to the score of each card."""
        kept, whole = self._current(), sum(term.weight for term in terms)
        for term in terms:
            strengths = np.zeros(len(allowed))
            for variant in term.variants:
                numbers, found = kept.postings.get(variant) or self._read(variant, kept)
                strengths[numbers] = np.maximum(strengths[numbers], found)
            yield strengths * allowed * (term.weight / whole)

    def _current(self) -> _Kept:
        kept, generation = self._kept, self._store.generation()
        if kept is None or kept.generation != generation:
            kept = self._kept = _Kept(generation, self._store.cards.count())
        return kept

    def _read(self, token: str, kept: _Kept) -> Postings:
        phrase = '"' + token.replace('"', '""') + '"'
        rows = np.array(self._store.database.rows(_POSTINGS, phrase)).reshape(-1, 2)
        # FTS5's own rarity is all but zero for a word in half the cards, so it is divided out.
        rarity = math.log((kept.card_count - len(rows) + 0.5) / (len(rows) + 0.5))
        divisor = (rarity if rarity > 0 else 1e-6) * _MOST_A_TERM_EARNS
        if len(kept.postings) >= _MOST_TOKENS_KEPT:
            kept.postings.clear()
        postings = kept.postings[token] = rows[:, 0].astype(np.int64), rows[:, 1] / divisor
        return postings


def _matches(scores: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.where(scores > 0, scores.round(9), -np.inf)
