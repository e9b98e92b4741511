"""Runs the steps of indexing in order: cards and keywords, then vectors, then Chroma.

Each step has a lock of its own, so that a long embedding run in one process never keeps another
from making a saved file searchable.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TypeVar

from kbtui.corpus.reader import Corpus
from kbtui.indexing.cards import CardSync
from kbtui.indexing.vectors import VectorSync
from kbtui.model.errors import UnavailableError
from kbtui.model.index import SyncReport
from kbtui.model.progress import OnProgress
from kbtui.ports.embedding import Embedder
from kbtui.ports.locks import Lock
from kbtui.ports.store import Publisher, Store, StoreResetError

#: A search embeds this many changed cards by itself, and leaves more to a rebuild.
FEW_CARDS = 64
FOREVER = float("inf")
LAST_REBUILD_NOTE = "last_rebuild"
# Long enough for another process to take in one saved file.
_MOMENT_SECONDS = 0.5

Result = TypeVar("Result")


@dataclass(frozen=True)
class Indexer:
    corpus: Corpus
    store: Store
    cards: CardSync
    vectors: VectorSync
    embedder: Embedder
    publisher: Publisher
    cards_lock: Lock
    vectors_lock: Lock

    def sync_cards(self, patience: float, on_progress: OnProgress) -> int:
        def sync() -> int:
            if self.cards.is_current(self.corpus.scan()):
                return 0
            with self.cards_lock.held(patience, on_progress):
                return self.cards.run(self.corpus.scan(), on_progress)

        return _healing(sync)

    def remake_cards(self, on_progress: OnProgress) -> None:
        """In one transaction, so that a search meanwhile sees the old index or the new."""

        def remake() -> None:
            with self.cards_lock.held(FOREVER, on_progress), self.store.writing():
                self.store.cards.clear()
                self.cards.run(self.corpus.scan(), on_progress)
                self.vectors.fill_from_cache()

        _healing(remake)

    def sync_vectors(self, patience: float, on_progress: OnProgress) -> int:
        """Embeds every card that waits. Returns the number of texts sent to the model."""
        embedded = 0
        while waiting := self._waiting(on_progress):
            if len(waiting) <= FEW_CARDS:
                embedded += self.vectors.embed(waiting, on_progress)
                continue
            with self.vectors_lock.held(patience, on_progress):
                embedded += self.vectors.embed(self._waiting(on_progress), on_progress)
        return embedded

    def embed_document(self, kb_id: str, on_progress: OnProgress) -> int:
        """Embeds one document ahead of the others, whoever else is embedding."""
        own = self.store.cards.fingerprints(kb_id)
        waiting = [chunk_id for chunk_id in self._waiting(on_progress) if chunk_id in own]
        return self.vectors.embed(waiting, on_progress) if waiting else 0

    def sync_quickly(self, with_vectors: bool, on_progress: OnProgress) -> SyncReport:
        """What a search does first. It starts no long run, and says what it had to leave."""
        changed, embedded, notes = 0, 0, []
        try:
            changed = self.sync_cards(_MOMENT_SECONDS, on_progress)
        except (UnavailableError, OSError) as error:
            notes.append(f"{error}, so the latest changes may be missing")
        if not with_vectors:
            return SyncReport(changed, notes=tuple(notes))
        try:
            self.vectors.fill_from_cache()
            if 0 < self.vectors.waiting_count() <= FEW_CARDS:
                embedded = self.vectors.embed(self._waiting(on_progress), on_progress)
        except (UnavailableError, OSError) as error:
            notes.append(str(error))
        return SyncReport(changed, embedded, self.vectors.waiting_count(), tuple(notes))

    def mark_rebuilt(self) -> None:
        self.store.set_note(LAST_REBUILD_NOTE, datetime.now(UTC).isoformat(timespec="seconds"))

    def _waiting(self, on_progress: OnProgress) -> list[str]:
        """The cards that only the model can serve. It is downloaded only if there are any."""

        def find() -> list[str]:
            if self.embedder.fingerprint() is None:
                if not self.store.cards.count():
                    return []
                self.embedder.fetch(on_progress)
            self.vectors.fill_from_cache()
            return list(self.store.passages.waiting())

        return _healing(find)


def _healing(step: Callable[[], Result]) -> Result:
    """A store that finds itself damaged starts afresh, and the step can then simply run again."""
    try:
        return step()
    except StoreResetError:
        return step()
