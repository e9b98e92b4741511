"""Finds the word that a typo was meant to be."""

from collections.abc import Iterable

_LEAST_SIMILARITY = 0.6


def nearest_word(typed: str, words: Iterable[str]) -> str | None:
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    best = process.extractOne(
        typed,
        sorted(words),
        scorer=OSA.normalized_similarity,
        processor=str.casefold,
        score_cutoff=_LEAST_SIMILARITY,
    )
    return best[0] if best else None


def did_you_mean(typed: str, words: Iterable[str]) -> str:
    """A clause to end a message with, or nothing where no word is near."""
    nearest = nearest_word(typed, words)
    return f"; did you mean '{nearest}'?" if nearest else ""
