"""Weighs each statement of the best cards as an answer to the question."""

from collections.abc import Sequence
from dataclasses import dataclass

from kbtui.markup.keywords import index_terms
from kbtui.markup.keywords.prose import prose_of
from kbtui.markup.statements import Statement, statements_of
from kbtui.model.documents import text_at
from kbtui.model.plan import QueryPlan
from kbtui.model.search import NOT_CURRENT, Hit
from kbtui.model.terms import QueryTerm
from kbtui.retrieval.candidates import Indexes

_CARDS_READ = 6
_MOST_STATEMENTS_EMBEDDED = 48

_CARD_WEIGHT = 3.0
# Above 1, so that a weak card gets little from one shared word.
_CARD_CONTRAST = 1.4
_WORDS_WEIGHT = 1.0
_MEANING_WEIGHT = 1.5
# An answer often stands next to the sentence that sounds most like the question.
_BEST_SIBLING_WEIGHT = 1.5


@dataclass(frozen=True)
class Evidence:
    """`place` counts the statements of its card, and `support` runs from 0 to 1."""

    hit: Hit
    statement: Statement
    place: int
    support: float


def citable(hits: Sequence[Hit], plan: QueryPlan) -> list[Hit]:
    return [hit for hit in hits if plan.include_all or NOT_CURRENT.isdisjoint(hit.flags)]


def doubts_about(hit: Hit) -> tuple[str, ...]:
    """The hit's flags, and whether its document is a draft or claims little confidence."""
    fields = hit.card.metadata
    own = {
        "draft": text_at(fields, "status") == "draft",
        "low_confidence": text_at(fields, "confidence") == "low",
    }
    return (*(flag for flag in hit.flags if flag != "neighbour"), *filter(own.get, own))


def coverage(text: str, terms: Sequence[QueryTerm], language: str) -> float:
    """The share of a query's weight that a text holds."""
    tokens = set(index_terms(text, language))
    held = sum(term.weight for term in terms if not tokens.isdisjoint(term.variants))
    return held and held / sum(term.weight for term in terms)


def weigh_evidence(hits: Sequence[Hit], plan: QueryPlan, indexes: Indexes) -> list[Evidence]:
    """The strongest first."""
    hits = hits[:_CARDS_READ]
    languages = indexes.store.cards.languages_of({hit.card.doc_id for hit in hits})
    by_words = []
    for hit in hits:
        language = languages.get(hit.card.doc_id, "english")
        for place, statement in enumerate(statements_of(hit.card.text)):
            words = coverage(_reading(statement), plan.terms, language)
            support = (_CARD_WEIGHT * hit.blend**_CARD_CONTRAST + _WORDS_WEIGHT * words) / (
                _CARD_WEIGHT + _WORDS_WEIGHT
            )
            by_words.append(Evidence(hit, statement, place, support))
    found = sorted(by_words, key=lambda each: -each.support)[:_MOST_STATEMENTS_EMBEDDED]

    meaning = indexes.meaning
    readable = [
        each
        for each in found
        if each.hit.similarity is not None
        and meaning.reads(languages.get(each.hit.card.doc_id, ""))
    ]
    cosines = meaning.cosines(plan.text, [_reading(each.statement) for each in readable])
    likeness = {
        id(each): meaning.likeness(cosine, languages[each.hit.card.doc_id])
        for each, cosine in zip(readable, cosines, strict=True)
    }

    def with_meaning(each: Evidence) -> Evidence:
        if id(each) not in likeness:
            return each
        best = max(likeness[id(other)] for other in readable if other.hit is each.hit)
        parts = (
            (_CARD_WEIGHT + _WORDS_WEIGHT, each.support),
            (_MEANING_WEIGHT, likeness[id(each)]),
            (_BEST_SIBLING_WEIGHT, best),
        )
        support = sum(weight * value for weight, value in parts) / sum(
            weight for weight, _ in parts
        )
        return Evidence(each.hit, each.statement, each.place, support)

    return sorted(map(with_meaning, found), key=lambda each: -each.support)


def _reading(statement: Statement) -> str:
    """A table row means little without the names of its columns."""
    header = f"{statement.header.text}\n" if statement.header else ""
    return prose_of(header + statement.text)
