"""Finds a card that has a given facet, to see how its value was spelt before folding."""

from collections.abc import Collection

from kbtui.adapters.sqlite.cards import card_from_json
from kbtui.adapters.sqlite.database import LIST, Database, listed
from kbtui.model.documents import Card


def card_with(database: Database, keys: Collection[str], value: str) -> Card | None:
    stored = database.value(
        f"""SELECT json FROM facets JOIN contents USING (card)
        WHERE key IN {LIST} AND value = ? LIMIT 1""",
        listed(keys),
        value,
    )
    return card_from_json(stored) if stored else None
