"""Gives cards their vectors: from the cache where it can, else from the model."""

from collections.abc import Iterator, Mapping, Sequence

from kbtui.markup import passages
from kbtui.model.documents import Card, digest
from kbtui.model.errors import UnavailableError
from kbtui.model.index import Passage
from kbtui.model.progress import Meter, OnProgress
from kbtui.ports.embedding import Embedder, VectorCache
from kbtui.ports.store import Store

_MODEL_NOTE = "model"
_CACHED_CARDS_A_COMMIT = 1000
_CARDS_A_COMMIT = 32


class VectorSync:
    def __init__(self, store: Store, cache: VectorCache, embedder: Embedder) -> None:
        self._store = store
        self._cache = cache
        self._embedder = embedder

    def is_usable(self) -> bool:
        """Whether the stored vectors come from the model in the settings."""
        fingerprint = self._embedder.fingerprint()
        return fingerprint is not None and self._store.note(_MODEL_NOTE) == _stamp(fingerprint)

    def waiting_count(self) -> int:
        store = self._store
        return store.passages.waiting_count() if self.is_usable() else store.cards.count()

    def fill_from_cache(self) -> None:
        """Loads no model. First it drops any vectors of another model, so they never mix."""
        model = self._embedder.fingerprint()
        if model is None:
            return
        if not self.is_usable():
            with self._store.writing():
                self._store.passages.clear()
                self._store.set_note(_MODEL_NOTE, _stamp(model))
        waiting = self._store.passages.waiting()
        for batch in _batches(list(waiting), _CACHED_CARDS_A_COMMIT):
            cached = self._cache.passages(model, [_card_key(waiting[each]) for each in batch])
            keys = ((chunk_id, waiting[chunk_id]) for chunk_id in batch)
            self._commit(
                {key: cached[_card_key(key[1])] for key in keys if _card_key(key[1]) in cached}
            )

    def embed(self, chunk_ids: Sequence[str], on_progress: OnProgress) -> int:
        """Commits as it goes, so an interrupted run resumes. Returns the number of texts."""
        meter = Meter(on_progress, "embedding", len(chunk_ids))
        embedded = 0
        for batch in _batches(chunk_ids, _CARDS_A_COMMIT):
            cards = list(self._store.cards.get(batch).values())
            made, count = self.passages_of(cards)
            self._commit({(card.chunk_id, card.meaning_key): made[card.chunk_id] for card in cards})
            embedded += count
            meter.advance(len(batch))
        return embedded

    def passages_of(self, cards: Sequence[Card]) -> tuple[dict[str, list[Passage]], int]:
        """By `chunk_id`, with the number of texts that had to be embedded. Fills only the cache."""
        embedder = self._embedder
        window, model = embedder.window(), embedder.fingerprint() or ""
        inputs: dict[str, str] = {}
        cuts: dict[str, list[tuple[str, str]]] = {}
        for card in cards:
            cut = passages.cut_passages(card, embedder.token_starts, window)
            inputs |= {digest(text): text for _, text in cut}
            cuts[_card_key(card.meaning_key)] = [(passage, digest(text)) for passage, text in cut]
        known = self._cache.vectors(model, inputs)
        missing = [key for key in inputs if key not in known]
        made = {}
        if missing:
            rows = embedder.embed_passages([inputs[key] for key in missing])
            made = {key: row.tobytes() for key, row in zip(missing, rows, strict=True)}
        self._cache.remember(model, made, cuts)
        vectors = known | made
        return {
            card.chunk_id: [
                Passage(text, vectors[key]) for text, key in cuts[_card_key(card.meaning_key)]
            ]
            for card in cards
        }, len(made)

    def _commit(self, made: Mapping[tuple[str, str], Sequence[Passage]]) -> None:
        if not made:
            return
        with self._store.writing():
            if not self.is_usable():
                raise UnavailableError("the index was remade meanwhile, or given another model")
            for (chunk_id, meaning_key), card_passages in made.items():
                self._store.passages.put(chunk_id, meaning_key, card_passages)


def _stamp(fingerprint: str) -> str:
    return f"{fingerprint} {passages.VERSION}"


def _card_key(meaning_key: str) -> str:
    return f"{passages.VERSION} {meaning_key}"


def _batches(items: Sequence[str], size: int) -> Iterator[Sequence[str]]:
    return (items[start : start + size] for start in range(0, len(items), size))
