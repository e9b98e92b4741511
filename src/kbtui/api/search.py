"""Finding cards."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from kbtui.api.core import Core
from kbtui.markup.keywords import matching_spans, query_terms
from kbtui.model.errors import UnavailableError, UsageError
from kbtui.model.filters import AllOf
from kbtui.model.index import Vectors
from kbtui.model.progress import OnProgress, ignore_progress
from kbtui.model.search import MODES, Mode, SearchResult
from kbtui.model.terminal import counted, printable
from kbtui.retrieval.searcher import Searcher

MAX_QUERY_LENGTH = 10_000


class Search:
    def __init__(self, core: Core) -> None:
        self._core = core

    def query(
        self,
        text: str,
        *,
        k: int = 5,
        filters: Sequence[str] = (),
        mode: Mode = "hybrid",
        as_of: date | None = None,
        include_all: bool = False,
        sync: bool = True,
        on_progress: OnProgress = ignore_progress,
    ) -> SearchResult:
        """The best `k` cards. Unless `sync` is off, it first takes in what changed on disk."""
        if k < 1 or mode not in MODES:
            raise UsageError(f"k must be 1 or more, and mode one of {', '.join(MODES)}")
        if len(text) > MAX_QUERY_LENGTH:
            raise UsageError(f"a query may be {MAX_QUERY_LENGTH:,} characters at most")
        core = self._core
        notes = list(
            core.indexer.sync_quickly(mode != "keyword", on_progress).notes if sync else ()
        )
        parser = core.filter_parser()
        words, inline = parser.extract(printable(" ".join(text.split())))
        where = AllOf((*map(parser.parse, filters), *inline))
        if not any(map(str.isalnum, words)):
            return SearchResult(text=words, notes=tuple(notes))
        vector = None if mode == "keyword" else self._vector(words, mode, notes, on_progress)
        result = Searcher(core.store, core.keywords, core.vectors).search(
            words, vector, mode != "vector", where, k, as_of or core.today(), include_all
        )
        return replace(result, notes=tuple(dict.fromkeys(notes)))

    def matches(self, result: SearchResult, text: str) -> list[tuple[int, int]]:
        """Where the words of a search stand in any text, for highlighting."""
        languages = self._core.store.cards.languages()
        return matching_spans(text, query_terms(result.text, languages), languages)

    def _vector(
        self, text: str, mode: Mode, notes: list[str], on_progress: OnProgress
    ) -> "Vectors | None":
        core = self._core
        waiting, total = core.indexer.vectors.waiting_count(), core.store.cards.count()
        if waiting:
            notes.append(
                f"{waiting:,} of {counted(total, 'card')} cannot be found by meaning yet; "
                "`kbtui rebuild` embeds them"
            )
        try:
            if mode == "vector" and total:
                core.embedder.fetch(on_progress)
            return core.embedder.embed_query(text) if waiting < total else None
        except UnavailableError as error:
            if mode == "vector":
                raise
            notes.append(f"{error}; searched by keyword only")
            return None
