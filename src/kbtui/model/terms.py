"""A query's words, as the keyword index looks them up."""

from dataclasses import dataclass


@dataclass(frozen=True)
class QueryTerm:
    """One word of a query. A card matches it by holding any of `variants`."""

    word: str
    variants: tuple[str, ...]
    weight: float = 1.0
