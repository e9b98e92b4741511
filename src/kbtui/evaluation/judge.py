"""Scores one case's hits."""

import math
from collections.abc import Sequence

from kbtui.model.documents import Card
from kbtui.model.evaluation import CaseResult, QueryCase
from kbtui.model.filters import fold


def judge(case: QueryCase, cards: Sequence[Card], unknown_ids: Sequence[str]) -> CaseResult:
    """Recall looks at the top `k` cards; MRR and nDCG rank documents by their best card."""
    expected = case.expected_kb_ids or case.expected_topics

    def served_by(card: Card) -> set[str]:
        if case.expected_kb_ids:
            return {card.doc_id} & set(expected)
        text = fold(f"{card.context}\n{card.text}")
        return {topic for topic in expected if fold(topic) in text}

    top = cards[: case.k]
    found = tuple(each for each in expected if any(each in served_by(card) for card in top))
    relevant = {card.doc_id for card in cards if served_by(card)}
    documents = dict.fromkeys(card.doc_id for card in cards)
    ranks = [rank for rank, kb_id in enumerate(documents, 1) if kb_id in relevant]
    ideal = range(1, min(len(case.expected_kb_ids) or max(len(ranks), 1), 10) + 1)
    return CaseResult(
        case=case,
        recall_at_k=len(found) / len(expected),
        reciprocal_rank=1 / ranks[0] if ranks else 0.0,
        ndcg_at_10=_gain([rank for rank in ranks if rank <= 10]) / _gain(ideal),
        found=found,
        missed=tuple(each for each in expected if each not in found),
        actual_results=tuple(card.chunk_id for card in top),
        unknown_ids=tuple(unknown_ids),
    )


def _gain(ranks: Sequence[int]) -> float:
    return sum(1 / math.log2(rank + 1) for rank in ranks)
