"""Brings the store's files, cards and keywords into step with the disk."""

import json
from collections.abc import Mapping
from dataclasses import asdict

from kbtui.corpus.reader import Corpus
from kbtui.corpus.scan import UNSETTLED, Listing
from kbtui.indexing.entries import changed_entries, summarise
from kbtui.markup import CARD_RULES_VERSION, keywords
from kbtui.model.documents import Document, digest, id_claim_order
from kbtui.model.problems import Problem
from kbtui.model.progress import Meter, OnProgress
from kbtui.ports.store import Store

_RULES_NOTE = "rules"
_UNREACHABLE_NOTE = "unreachable"
_FILES_A_COMMIT = 200


class CardSync:
    def __init__(self, corpus: Corpus, store: Store) -> None:
        self._corpus = corpus
        self._store = store
        rules = (CARD_RULES_VERSION, keywords.VERSION, corpus.layout.tree, corpus.schema)
        self._rules = digest(repr((*rules, corpus.windows)))

    def is_current(self, listing: Listing) -> bool:
        return (
            self._store.note(_RULES_NOTE) == self._rules
            and listing.unreachable == self.unreachable()
            and not self._differences(listing)
        )

    def unreachable(self) -> list[Problem]:
        return [Problem(**each) for each in json.loads(self._store.note(_UNREACHABLE_NOTE) or "[]")]

    def run(self, listing: Listing, on_progress: OnProgress) -> int:
        """Commits as it goes, so an interrupted run resumes. Returns the number of files."""
        with self._store.writing():
            if self._store.note(_RULES_NOTE) != self._rules:
                self._store.cards.clear()
                self._store.set_note(_RULES_NOTE, self._rules)
            unreachable = json.dumps(list(map(asdict, listing.unreachable)))
            self._store.set_note(_UNREACHABLE_NOTE, unreachable)
        paths = self._differences(listing)
        meter = Meter(on_progress, "reading", len(paths))
        for start in range(0, len(paths), _FILES_A_COMMIT):
            batch = paths[start : start + _FILES_A_COMMIT]
            with self._store.writing():
                for path in batch:
                    self._take_in(path, listing.signatures)
            meter.advance(len(batch))
        return len(paths)

    def put(
        self, path: str, reading: Document | Problem | None, signatures: Mapping[str, str]
    ) -> None:
        """Stores what a file holds now, and hands on any `kb_id` that it gains or gives up."""
        files = self._store.files
        former_id = files.claimed_id(path)
        document = reading if isinstance(reading, Document) else None
        if reading is None:
            files.remove(path)
        else:
            files.put(summarise(reading), _signature(reading, signatures.get(path, UNSETTLED)))
        if document:
            self._settle(document.kb_id, document, signatures)
        if former_id and not (document and document.kb_id == former_id):
            self._settle(former_id, None, signatures)

    def _differences(self, listing: Listing) -> list[str]:
        """Changed files come before those that have gone, so a renamed card keeps its vectors."""
        stored = self._store.files.signatures()
        changed = [
            path
            for path, signature in listing.signatures.items()
            if signature == UNSETTLED or stored.get(path) != signature
        ]
        return changed + sorted(stored.keys() - listing.signatures.keys())

    def _take_in(self, path: str, signatures: Mapping[str, str]) -> None:
        self.put(path, self._corpus.read(path) if path in signatures else None, signatures)

    def _settle(self, kb_id: str, fresh: Document | None, signatures: Mapping[str, str]) -> None:
        files, cards = self._store.files, self._store.cards
        owner = min(files.claimants(kb_id), key=id_claim_order, default=None)
        if owner is None:
            cards.remove(cards.fingerprints(kb_id))
        elif fresh and fresh.path == owner:
            stored = cards.fingerprints(kb_id)
            cards.remove(stored.keys() - {card.chunk_id for card in fresh.cards})
            for entry in changed_entries(fresh, stored, self._corpus.schema):
                cards.put(entry)
            files.set_owner(kb_id, owner)
        elif files.owner(kb_id) != owner:
            self._take_in(owner, signatures)


def _signature(reading: Document | Problem, scanned: str) -> str:
    """Some faults pass without the file changing, so such a file is read every time."""
    problems = (reading,) if isinstance(reading, Problem) else reading.problems
    may_pass = any(problem.code in ("future-date", "unreadable") for problem in problems)
    return UNSETTLED if may_pass else scanned
