"""Running the test queries."""

import os
from collections.abc import Sequence
from pathlib import Path

from kbtui.api.core import Core
from kbtui.api.search import Search
from kbtui.config.layout import TEST_QUERIES
from kbtui.evaluation.cases import read_cases
from kbtui.evaluation.judge import judge
from kbtui.indexing.indexer import FOREVER
from kbtui.model.errors import MarkupError, UsageError
from kbtui.model.evaluation import CaseResult, EvalReport, QueryCase
from kbtui.model.progress import OnProgress, ignore_progress
from kbtui.model.search import Mode
from kbtui.model.textfile import TextFile

_CARDS_RANKED = 50


class Evaluation:
    def __init__(self, core: Core) -> None:
        self._core = core

    def cases(self, file: str | os.PathLike[str] | None = None) -> list[QueryCase]:
        """`file` is relative to the working directory, else to the root."""
        layout = self._core.layout
        path = Path(file) if file and Path(file).exists() else layout.root / (file or TEST_QUERIES)
        name = layout.relative(path) or str(path)
        try:
            return read_cases(TextFile.decode(path.read_bytes()).text)
        except OSError as error:
            raise UsageError(f"cannot read the test queries in {name}: {error.strerror}") from None
        except MarkupError as error:
            raise UsageError(f"{name}:{error.line}: {error.message}") from None

    def run(
        self,
        cases: Sequence[QueryCase] | None = None,
        *,
        mode: Mode = "hybrid",
        sync: bool = True,
        on_progress: OnProgress = ignore_progress,
    ) -> EvalReport:
        """Unlike a search, it first embeds all that waits: figures from half an index mislead."""
        cases = self.cases() if cases is None else cases
        if sync:
            self._core.indexer.sync_cards(FOREVER, on_progress)
            if mode != "keyword":
                self._core.indexer.sync_vectors(FOREVER, on_progress)
        return EvalReport(tuple(self._run_case(case, mode) for case in cases))

    def _run_case(self, case: QueryCase, mode: Mode) -> CaseResult:
        k = max(case.k, _CARDS_RANKED)
        hits = Search(self._core).query(case.query, k=k, mode=mode, sync=False).hits
        unknown = [each for each in case.expected_kb_ids if not self._core.store.files.owner(each)]
        return judge(case, [hit.card for hit in hits], unknown)
