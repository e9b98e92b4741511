"""Blends keyword and vector scores into one ranking."""

from dataclasses import dataclass
from datetime import date

from kbtui.markup.keywords import query_terms
from kbtui.model.documents import validity_flags
from kbtui.model.filters import IN_INBOX, AllOf, Filter, Not
from kbtui.model.index import Vectors
from kbtui.model.search import Hit, SearchResult
from kbtui.ports.search import KeywordIndex, VectorIndex
from kbtui.ports.store import Store

_CANDIDATES = 100
_NOT_CURRENT = 0.8


@dataclass(frozen=True)
class Searcher:
    store: Store
    keywords: KeywordIndex
    vectors: VectorIndex

    def search(
        self,
        text: str,
        vector: "Vectors | None",
        use_keywords: bool,
        where: Filter,
        k: int,
        as_of: date,
        include_all: bool,
    ) -> SearchResult:
        def rank(scope: Filter) -> list[Hit]:
            scores = self._scores(text, vector, use_keywords, scope, k + _CANDIDATES)
            hits = []
            for chunk_id, card in self.store.cards.get(scores).items():
                flags = validity_flags(card.metadata, as_of)
                score = scores[chunk_id] * (_NOT_CURRENT if flags and not include_all else 1)
                hits.append(Hit(card, score, flags + (("inbox",) if card.in_inbox else ())))
            return sorted(hits, key=lambda hit: (-hit.score, hit.card.chunk_id))[:k]

        with self.store.reading():
            everything = rank(where)
            held = {hit.card.doc_id for hit in everything if hit.card.in_inbox}
            if include_all or not held:
                return SearchResult(tuple(everything), text=text)
            return SearchResult(tuple(rank(AllOf((where, Not(IN_INBOX))))), len(held), text)

    def _scores(
        self, text: str, vector: "Vectors | None", use_keywords: bool, where: Filter, limit: int
    ) -> dict[str, float]:
        terms = query_terms(text, self.store.cards.languages()) if use_keywords else []
        by_words = self.keywords.search(terms, where, limit)
        if vector is None:
            return by_words
        by_meaning = self.vectors.nearest(vector, where, limit)
        by_meaning |= self.vectors.similarities(vector, by_words.keys() - by_meaning.keys())
        share = 0.4 if use_keywords else 0.0
        return {
            chunk_id: share * by_words.get(chunk_id, 0)
            + (1 - share) * min(max(by_meaning.get(chunk_id, by_words.get(chunk_id, 0)), 0), 1)
            for chunk_id in by_words.keys() | by_meaning.keys()
        }
