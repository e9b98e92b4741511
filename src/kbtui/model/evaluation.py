"""Test queries and how search did on them."""

from dataclasses import dataclass

DEFAULT_K = 3


@dataclass(frozen=True)
class QueryCase:
    """Expects documents by id or, where it names none, topics in the text of the top `k` cards."""

    id: str
    query: str
    expected_kb_ids: tuple[str, ...] = ()
    expected_topics: tuple[str, ...] = ()
    k: int = DEFAULT_K
    line: int = 1


@dataclass(frozen=True)
class CaseResult:
    """`unknown_ids` are expected ids that no document has. They count as missed."""

    case: QueryCase
    recall_at_k: float
    reciprocal_rank: float
    ndcg_at_10: float
    found: tuple[str, ...]
    missed: tuple[str, ...]
    actual_results: tuple[str, ...]
    unknown_ids: tuple[str, ...] = ()


@dataclass(frozen=True)
class EvalReport:
    results: tuple[CaseResult, ...]

    @property
    def summary(self) -> dict[str, float]:
        count = len(self.results) or 1
        return {
            "recall_at_k": sum(each.recall_at_k for each in self.results) / count,
            "mrr": sum(each.reciprocal_rank for each in self.results) / count,
            "ndcg_at_10": sum(each.ndcg_at_10 for each in self.results) / count,
        }
