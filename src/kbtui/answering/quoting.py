"""The offline answer: the strongest statements, word for word, each with its citation."""

from collections.abc import Sequence
from dataclasses import replace

from kbtui.answering.context import without_markers
from kbtui.answering.evidence import Evidence, doubts_about
from kbtui.model.answers import Citation, Source, cite

MOST_CHARACTERS = 600
# Room that is left is not filled with statements much weaker than the best.
_LEAST_SHARE_OF_BEST = 0.6
# Rows of one table read much alike, and a wrong one misleads.
_LEAST_SHARE_OF_BEST_ROW = 0.95


def quote(evidence: Sequence[Evidence]) -> tuple[str, tuple[Citation, ...]]:
    """`evidence` is strongest first, and not empty."""
    chosen: list[Evidence] = []
    best_row = next((each.support for each in evidence if each.statement.kind == "row"), 0.0)
    for each in evidence:
        if each.support < evidence[0].support * _LEAST_SHARE_OF_BEST:
            break
        if each.statement.kind == "row" and each.support < best_row * _LEAST_SHARE_OF_BEST_ROW:
            continue
        # A row is quoted with its table's header, or alone if it is the best and both do not fit.
        for addition in (_with_header(each), [each])[: 1 if chosen else 2]:
            said = {_wording(other) for other in chosen}
            longer = chosen + [new for new in addition if _wording(new) not in said]
            if _wording(each) not in said and len(_written(longer)[0]) <= MOST_CHARACTERS:
                chosen = longer
                break
    return _written(chosen)


def _with_header(row: Evidence) -> list[Evidence]:
    header = row.statement.header
    return [replace(row, statement=header, place=-2), row] if header else [row]


def _wording(each: Evidence) -> str:
    text = each.statement.text
    return without_markers(text if each.statement.kind == "code" else " ".join(text.split()))


def _written(chosen: Sequence[Evidence]) -> tuple[str, tuple[Citation, ...]]:
    """Cards in order of strength, statements in their own. Neighbouring ones share a citation."""
    cards = list(dict.fromkeys(each.hit.card.chunk_id for each in chosen))
    runs: list[list[Evidence]] = []
    for each in sorted(chosen, key=lambda e: (cards.index(e.hit.card.chunk_id), e.statement.start)):
        last = runs[-1][-1] if runs else None
        if last and last.hit is each.hit and last.place + 1 == each.place:
            runs[-1].append(each)
        else:
            runs.append([each])
    citations, text = [], ""
    previous: Evidence | None = None
    for number, run in enumerate(runs, 1):
        hit = run[0].hit
        source = Source(f"S{number}", hit.card, hit.card.text, hit.score, doubts_about(hit))
        citations.append(cite(source, run[0].statement.start, run[-1].statement.end))
        for each in run:
            text += f"{_gap(previous, each)}{_wording(each)} [{source.id}]"
            previous = each
    return text, tuple(citations)


def _gap(previous: Evidence | None, each: Evidence) -> str:
    """Sentences of one card flow on. A row, a code block or another card starts a line."""
    if previous is None:
        return ""
    is_prose = previous.statement.kind == each.statement.kind == "sentence"
    return " " if is_prose and previous.hit is each.hit else "\n"
