"""Exact vector search: every passage is scored, from a matrix kept in memory."""

import threading
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kbtui.adapters.sqlite.database import LIST, listed
from kbtui.adapters.sqlite.selection import best_cards, passing
from kbtui.adapters.sqlite.store import SqliteStore
from kbtui.model.filters import Filter
from kbtui.model.index import Vectors

_ROWS_AT_ONCE = 4096
_FEW_ROWS = 0.2


@dataclass(frozen=True)
class _Matrix:
    """A row for each passage, in the order of their ids."""

    generation: str
    passages: NDArray[np.int64]
    cards: NDArray[np.int64]
    vectors: Vectors


class SqliteVectors:
    def __init__(self, store: SqliteStore, is_exact: bool) -> None:
        self._store = store
        self._matrix: _Matrix | None = None
        self._loading = threading.Lock()

    def nearest(self, vector: Vectors, where: Filter, limit: int) -> dict[str, float]:
        with self._store.reading():
            matrix = self._current()
            if not len(matrix.passages):
                return {}
            allowed = passing(self._store.database, where)
            wanted = allowed[matrix.cards]
            # Picking rows copies them, which pays only when they are few.
            rows = np.flatnonzero(wanted) if wanted.mean() < _FEW_ROWS else slice(None)
            # Rounded, because the last bits depend on a row's place in the matrix.
            cosines = (matrix.vectors[rows] @ vector).astype(np.float64).round(6)
            scores = np.full(len(allowed), -np.inf)
            np.maximum.at(scores, matrix.cards[rows], cosines)
            return best_cards(self._store.database, np.where(allowed, scores, -np.inf), limit)

    def similarities(self, vector: Vectors, chunk_ids: Collection[str]) -> dict[str, float]:
        return {
            chunk_id: max(
                round(float(np.frombuffer(each.vector, np.float32) @ vector), 6)
                for each in passages
            )
            for chunk_id, passages in self._store.passages.of_cards(chunk_ids).items()
        }

    def _current(self) -> _Matrix:
        generation = self._store.generation()
        with self._loading:
            if self._matrix is None or self._matrix.generation != generation:
                self._matrix = self._load(generation)
            return self._matrix

    def _load(self, generation: str) -> _Matrix:
        database = self._store.database
        listing = database.rows("SELECT id, card FROM passages INDEXED BY passages_by_card")
        passages, cards = np.array(sorted(listing), np.int64).reshape(-1, 2).T
        vectors = np.empty((len(passages), self._store.passages.dimensions() or 0), np.float32)
        sql = f"SELECT vector FROM passages WHERE id IN {LIST} ORDER BY id"
        for start in range(0, len(passages), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            packed = b"".join(database.column(sql, listed(passages[rows].tolist())))
            vectors[rows] = np.frombuffer(packed, np.float32).reshape(-1, vectors.shape[1])
        return _Matrix(generation, passages, cards, vectors)
