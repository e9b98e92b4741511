"""Ranking measures, as trec_eval defines them. `grades` holds the relevant documents only."""

import math
from collections.abc import Mapping, Sequence


def reciprocal_rank(ranking: Sequence[str], grades: Mapping[str, int]) -> float:
    return next((1 / rank for rank, kb_id in enumerate(ranking, 1) if kb_id in grades), 0.0)


def ndcg(ranking: Sequence[str], grades: Mapping[str, int], depth: int) -> float:
    ideal = _gain(sorted(grades.values(), reverse=True)[:depth])
    return _gain([grades.get(kb_id, 0) for kb_id in ranking[:depth]]) / ideal if ideal else 0.0


def _gain(grades: Sequence[int]) -> float:
    return sum(grade / math.log2(rank + 1) for rank, grade in enumerate(grades, 1))
