import json
from dataclasses import replace

import pytest

from kbtui.model.plan import QueryPlan
from tests.builders import document

GUIDE = """\
## Booking

**Applies to:** cabin=economy

Reserve early.

## Kennels

Dogs travel in heated kennels.

## Papers

Bring the certificate.

## Arrival

Collect at the cargo desk.
"""


def chunk_ids(result):
    return [hit.card.chunk_id for hit in result.hits]


def stage_names(result):
    return [stage.name for stage in result.stages]


def test_a_stored_plan_runs_the_same_under_other_settings(sample, make_base):
    plan = sample.search.plan("loungge at Heathrow status!=draft", filters=["updated>=2025-01-01"])
    restored = QueryPlan.from_json(json.loads(json.dumps(plan.to_json())))
    assert restored == plan
    assert (len(plan.filters), len(plan.entities), len(plan.corrections)) == (2, 1, 1)
    other = make_base(settings={"retrieval.two_stage.enabled": False, "retrieval.feedback": 0})
    assert other.search.execute(restored).hits == sample.search.execute(plan).hits != ()


def test_two_stages_can_be_turned_off(sample, make_base):
    flat = make_base(settings={"retrieval.two_stage.enabled": False}).search.query("lost suitcase")
    staged = sample.search.query("lost suitcase")
    assert stage_names(staged) == [
        "embedding",
        "parents",
        "keywords",
        "vectors",
        "blend",
        "feedback",
    ]
    assert "parents" not in stage_names(flat)
    assert chunk_ids(flat)[0] == chunk_ids(staged)[0]


def test_the_second_stage_keeps_to_the_documents_of_the_first(sample):
    plan = replace(sample.search.plan("business class seat", k=2), parents=1)
    result = sample.search.execute(plan)
    assert {hit.card.doc_id for hit in result.hits} == result.stages[1].scores.keys()
    assert not result.fell_back


def test_too_few_children_fall_back_to_a_flat_search(sample):
    result = sample.search.execute(replace(sample.search.plan("business seat", k=20), parents=1))
    assert result.fell_back
    assert len(result.hits) == 20


@pytest.mark.parametrize("parents", [{}, {"other": 1.0}])
def test_an_empty_stage_falls_back_but_keeps_the_filters(make_base, monkeypatch, parents):
    files = {
        "pets.md": document("pets", GUIDE),
        "draft.md": document("draft", GUIDE, status="draft"),
        "other.md": document("other"),
    }
    base = make_base(files)
    monkeypatch.setattr(base._core.keywords, "search_parents", lambda *_: parents)
    result = base.search.query("kennels status:reviewed", mode="keyword")
    assert (chunk_ids(result), result.fell_back) == (["pets#kennels"], True)


def test_a_card_gains_where_its_document_covers_the_rest_of_the_question(make_base):
    kennels = "## Kennels\n\nDogs travel in kennels.\n"
    files = {
        "a.md": document("a", kennels, title="Pets"),
        "b.md": document(
            "b", f"{kennels}\n## Other\n\nBring some sort of certificate.\n", title="Pets"
        ),
    }
    ranked = chunk_ids(make_base(files).search.query("kennels certificate", mode="keyword"))
    assert ranked.index("b#kennels") < ranked.index("a#kennels")


def test_feedback_reorders_but_leaves_the_best_score(sample, make_base):
    plain = make_base(settings={"retrieval.feedback": 0}).search.query("jet lag", k=20)
    moved = sample.search.query("jet lag", k=20)
    assert chunk_ids(plain) != chunk_ids(moved)
    assert plain.hits[0].score == pytest.approx(moved.hits[0].score)


def test_neighbours_come_with_a_hit_but_obey_the_filters(make_base):
    base = make_base({"pets.md": document("pets", GUIDE)}, {"retrieval.neighbours": 1})
    result = base.search.query("kennels", mode="keyword")
    assert [(hit.card.title, *hit.flags) for hit in result.hits] == [
        ("Kennels",),
        ("Booking", "neighbour"),
        ("Papers", "neighbour"),
    ]
    filtered = base.search.query("kennels cabin!=economy", mode="keyword")
    assert chunk_ids(filtered) == ["pets#kennels", "pets#papers"]


def test_legacy_chunking_cuts_windows_and_switching_back_restores_cards(make_base, root):
    body = GUIDE + "\n" + "Filler words go on. " * 20 + "行" * 250
    legacy = {"chunking.strategy": "legacy", "chunking.size": 100, "chunking.overlap": 20}
    base = make_base({"pets.md": document("pets", body)}, legacy)
    base.index.sync_keywords()
    windows = [hit.card for hit in base.search.query("type:note", k=100).hits]
    lines = (root / "knowledge/pets.md").read_text().split("\n")
    covered = set()
    for card in windows:
        assert "#window-" in card.chunk_id
        assert len(card.text) <= 100
        assert card.text in "\n".join(lines[card.line_start - 1 : card.line_end])
        covered.update(range(card.position_start, card.position_end))
    assert all(at in covered for at, letter in enumerate("\n" + body) if not letter.isspace())
    assert chunk_ids(make_base().search.query("kennels", mode="keyword")) == ["pets#kennels"]


def test_the_cross_encoder_reorders_the_best_cards(make_base):
    pytest.importorskip("sentence_transformers")
    files = {
        "a.md": document("a", "People in Berlin live for football.", title="Notes"),
        "b.md": document("b", "Berlin is home to 3.6 million people.", title="Notes"),
    }
    question = "how many people live in Berlin"
    assert chunk_ids(make_base(files).search.query(question))[0] == "a#intro"
    base = make_base(settings={"retrieval.rerank.enabled": True})
    result = base.search.query(question)
    assert chunk_ids(result) == ["b#intro", "a#intro"]
    assert stage_names(result)[-1] == "rerank"
    assert base.search.query("how do I bake bread").hits[0].score < 0.35


def test_a_missing_reranker_is_named_and_the_search_goes_on(make_base):
    settings = {"retrieval.rerank.enabled": True, "retrieval.rerank.model": "./none"}
    result = make_base({"pets.md": document("pets", GUIDE)}, settings).search.query(
        "kennels", mode="keyword"
    )
    assert result.hits
    assert "not reranked" in result.notes[0]


def test_a_documents_own_parent_id_field_does_not_hide_it(make_base):
    files = {"a.md": document("a", GUIDE, parent_id="menu"), "b.md": document("b", GUIDE)}
    result = make_base(files).search.query("kennels", mode="keyword")
    assert chunk_ids(result) == ["a#kennels", "b#kennels"]
