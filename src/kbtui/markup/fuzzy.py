"""Ranks names by how well a few typed letters pick them out."""

import re
from collections.abc import Sequence

from kbtui.model.filters import fold

_NEAR_ENOUGH = 72


def best_matches(typed: str, names: Sequence[str], limit: int) -> list[int]:
    """Positions in `names`: those that start with the text, those that hold its words, then near
    misses; failing all three, those that hold its letters in order.
    """
    from rapidfuzz import fuzz, process

    typed = fold(typed)
    folded = [name.casefold() for name in names]
    words = typed.split()
    letters = re.compile("".join(f"[^{c}]*+{c}" for c in map(re.escape, "".join(words))))
    found = dict.fromkeys(n for n, name in enumerate(folded) if name.startswith(typed))
    found |= dict.fromkeys(n for n, name in enumerate(folded) if all(w in name for w in words))
    if len(found) < limit and len(typed) > 2:
        near = process.extract(
            typed, folded, scorer=fuzz.partial_ratio, score_cutoff=_NEAR_ENOUGH, limit=limit
        )
        found |= dict.fromkeys(n for name, _, n in near if len(name) >= len(typed) - 1)
    if not found:
        found = dict.fromkeys(n for n, name in enumerate(folded) if letters.match(name))
    return list(found)[:limit]
