"""Works out which cards pass a filter."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from kbtui.adapters.sqlite.database import LIST, Database, listed
from kbtui.model.filters import AllOf, Condition, Filter, Not


def passing(database: Database, where: Filter) -> NDArray[np.bool_]:
    """A flag for each card number. Numbers that no card has may be flagged too."""
    size = (database.value("SELECT max(id) FROM cards") or 0) + 1
    return _flags(database, where, size)


def best_cards(database: Database, scores: NDArray[np.float64], limit: int) -> dict[str, float]:
    """The top of `scores`, which is by card number and -inf for a card that does not match.

    Ties go by `chunk_id`, since card numbers depend on the order in which files were edited.
    """
    numbers = np.flatnonzero(scores > -np.inf)
    if len(numbers) > limit:
        numbers = numbers[scores[numbers] >= np.partition(scores[numbers], -limit)[-limit]]
    named = chunk_ids_of(database, numbers.tolist())
    ranked = sorted((-float(scores[number]), chunk_id) for number, chunk_id in named.items())
    return {chunk_id: -score for score, chunk_id in ranked[:limit]}


def best_parents(names: Sequence[str], scores: NDArray[np.float64], limit: int) -> dict[str, float]:
    """The top of `scores`, which is by place in the sorted `names`."""
    places = np.flatnonzero(scores > -np.inf)
    ranked = places[np.argsort(-scores[places], kind="stable")[:limit]]
    return {names[place]: float(scores[place]) for place in ranked}


def parentage(database: Database) -> tuple[list[str], NDArray[np.int64]]:
    """Every `kb_id` in order, and for each card number its document's place among them."""
    rows = database.rows("SELECT parent_id, id FROM cards ORDER BY parent_id")
    names: dict[str, int] = {}
    places = np.zeros((database.value("SELECT max(id) FROM cards") or 0) + 1, np.int64)
    places[[number for _, number in rows]] = [
        names.setdefault(name, len(names)) for name, _ in rows
    ]
    return list(names), places


def chunk_ids_of(database: Database, numbers: Sequence[int]) -> dict[int, str]:
    return dict(
        database.rows(f"SELECT id, chunk_id FROM cards WHERE id IN {LIST}", listed(numbers))
    )


def _flags(database: Database, where: Filter, size: int) -> NDArray[np.bool_]:
    if isinstance(where, Not):
        return ~_flags(database, where.part, size)
    flags = np.full(size, isinstance(where, AllOf))
    if isinstance(where, AllOf):
        for part in where.parts:
            flags &= _flags(database, part, size)
    else:
        sql = f"SELECT card FROM facets WHERE key IN {LIST} AND value IN {LIST}"
        flags[database.column(sql, listed(where.keys), listed(_accepted(database, where)))] = True
    return flags


def _accepted(database: Database, condition: Condition) -> Sequence[str]:
    if condition.comparison == "=":
        return condition.values
    sql = f"SELECT DISTINCT value FROM facets WHERE key IN {LIST}"
    return list(filter(condition.accepts, database.column(sql, listed(condition.keys))))
