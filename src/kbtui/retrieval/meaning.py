"""The embedding model, and how far its cosines are to be believed."""

from collections.abc import Collection, Sequence
from functools import cached_property, lru_cache

from kbtui.model.index import Vectors
from kbtui.ports.embedding import Embedder

# To a model, texts in a language that it never learnt all look somewhat alike.
_FOREIGN_DISCOUNT = 0.7
_MOST_TEXTS_KEPT = 4096

_UNRELATED_QUERIES = ("how are violin strings made", "when is a tax return due")
_UNRELATED_PASSAGES = (
    "The glacier retreated two kilometres during the last century.",
    "Knead the dough until it is smooth, then leave it in a warm place.",
    "The compiler reports an error when a variable is used before it is declared.",
)


class Meaning:
    """`languages` are those that the model reads, None meaning all.

    `floor` is the cosine that it gives unrelated texts. Where None, that is measured.
    """

    def __init__(
        self, embedder: Embedder, languages: Collection[str] | None, floor: float | None
    ) -> None:
        self._embedder = embedder
        self._languages = languages
        self._known_floor = floor
        self._passages: dict[str, Vectors] = {}
        self.of_query = lru_cache(maxsize=64)(embedder.embed_query)

    def reads(self, language: str) -> bool:
        return self._languages is None or language in self._languages

    def likeness(self, cosine: float, language: str) -> float:
        """A cosine on a scale that is the same for every model: 0 unrelated, 1 identical."""
        likeness = min(max((cosine - self._floor) / (1 - self._floor), 0.0), 1.0)
        return likeness if self.reads(language) else likeness * _FOREIGN_DISCOUNT

    def cosines(self, query: str, texts: Sequence[str]) -> list[float]:
        """For short texts that are not in the index."""
        kept = self._passages
        if len(kept) > _MOST_TEXTS_KEPT:
            kept = self._passages = {}
        if new := list(set(texts).difference(kept)):
            kept.update(zip(new, self._embedder.embed_passages(new), strict=True))
        return [float(kept[text] @ self.of_query(query)) for text in texts]

    @cached_property
    def _floor(self) -> float:
        """Near 0 for the MiniLM family, but about 0.7 for E5."""
        if self._known_floor is not None:
            return self._known_floor
        found = [
            each
            for query in _UNRELATED_QUERIES
            for each in self.cosines(query, _UNRELATED_PASSAGES)
        ]
        return min(max(sum(found) / len(found), 0.0), 0.95)
