"""BM25 over FTS5, one query term at a time, so that scores can be put on a fixed scale."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from kbtui.adapters.sqlite.selection import best_cards, passing
from kbtui.adapters.sqlite.store import SqliteStore
from kbtui.model.filters import Filter
from kbtui.model.terms import QueryTerm

# FTS5's constant k1 is 1.2, so one term can earn at most this times its rarity.
_MOST_A_TERM_EARNS = 2.2
_POSTINGS = "SELECT rowid, -bm25(keywords, 2, 2, 1, 1) FROM keywords WHERE keywords MATCH ?"


class SqliteKeywords:
    def __init__(self, store: SqliteStore) -> None:
        self._store = store

    def search(self, terms: Sequence[QueryTerm], where: Filter, limit: int) -> dict[str, float]:
        with self._store.reading():
            allowed = passing(self._store.database, where)
            total = self._store.cards.count()
            scores = np.zeros(len(allowed))
            best_possible = 0.0
            for term in terms:
                strengths = np.zeros(len(allowed))
                for variant in term.variants:
                    numbers, found = self._strengths(variant, total)
                    strengths[numbers] = np.maximum(strengths[numbers], found)
                holders = int(np.count_nonzero(strengths))
                worth = term.weight * math.log(1 + (total - holders + 0.5) / (holders + 0.5))
                scores += worth * strengths
                best_possible += worth
            shares = np.where(allowed & (scores > 0), scores / (best_possible or 1), -np.inf)
            return best_cards(self._store.database, shares, limit)

    def _strengths(self, token: str, total: int) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """The cards that hold a token, and how strongly from 0 to 1."""
        phrase = '"' + token.replace('"', '""') + '"'
        rows = np.array(self._store.database.rows(_POSTINGS, phrase)).reshape(-1, 2)
        # FTS5's own rarity is all but zero for a word in half the cards, so it is divided out.
        rarity = math.log((total - len(rows) + 0.5) / (len(rows) + 0.5))
        divisor = (rarity if rarity > 0 else 1e-6) * _MOST_A_TERM_EARNS
        return rows[:, 0].astype(np.int64), rows[:, 1] / divisor
