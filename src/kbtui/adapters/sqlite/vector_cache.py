"""Every embedding made so far. It outlives the index, because vectors are slow to make."""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path

from kbtui.adapters.sqlite.database import LIST, Database, listed
from kbtui.model.index import Passage

_VERSION = 1
_TABLES = (
    "CREATE TABLE vectors (model TEXT, key TEXT, vector BLOB NOT NULL, UNIQUE (model, key))",
    "CREATE TABLE cuts (model TEXT, key TEXT, passages TEXT NOT NULL, UNIQUE (model, key))",
)


class SqliteVectorCache:
    """With `fallback`, that cache is read too but never written."""

    def __init__(
        self, locate: Callable[[], Path], fallback: "SqliteVectorCache | None" = None
    ) -> None:
        self._database = Database(locate, _TABLES, _VERSION)
        self._fallback = fallback

    def vectors(self, model: str, text_keys: Collection[str]) -> dict[str, bytes]:
        sql = f"SELECT key, vector FROM vectors WHERE model = ? AND key IN {LIST}"
        found = self._fallback.vectors(model, text_keys) if self._fallback else {}
        return {**found, **dict(self._database.rows(sql, model, listed(text_keys)))}

    def passages(self, model: str, card_keys: Collection[str]) -> dict[str, list[Passage]]:
        sql = f"SELECT key, passages FROM cuts WHERE model = ? AND key IN {LIST}"
        rows = self._database.rows(sql, model, listed(card_keys))
        cuts = {card_key: json.loads(stored) for card_key, stored in rows}
        vectors = self.vectors(model, [key for cut in cuts.values() for _, key in cut])
        return {
            card_key: [Passage(text, vectors[key]) for text, key in cut]
            for card_key, cut in cuts.items()
            if all(key in vectors for _, key in cut)
        }

    def remember(
        self,
        model: str,
        vectors: Mapping[str, bytes],
        cuts: Mapping[str, Sequence[tuple[str, str]]],
    ) -> None:
        with self._database.transaction(write=True) as sql:
            sql.executemany(
                "INSERT OR IGNORE INTO vectors VALUES (?, ?, ?)",
                [(model, key, vector) for key, vector in vectors.items()],
            )
            sql.executemany(
                "INSERT OR REPLACE INTO cuts VALUES (?, ?, ?)",
                [(model, key, json.dumps(cut)) for key, cut in cuts.items()],
            )

    def heal(self) -> bool:
        return self._database.heal()

    def close(self) -> None:
        self._database.close()
