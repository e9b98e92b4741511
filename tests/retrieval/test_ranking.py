from datetime import date

import pytest

from kbtui import UsageError
from kbtui.model.search import MODES
from tests.builders import document

OFF_TOPIC = (
    "how do I bake sourdough bread",
    "photosynthesis in desert plants",
    "who won the 1998 world cup",
    "python list comprehension syntax",
    "pizza",
    "what is the best way to change a car tyre",
)


def card(text, heading="Card"):
    return f"## {heading}\n\n{text}\n"


def ids(result):
    return [hit.card.doc_id for hit in result.hits]


TYPED = {
    "decision": "The board adopted DEC-0054 last spring.",
    "other-decision": "DEC-0055 replaced rule 0054 of the manual.",
    "joined": "BA117 leaves in the morning.",
    "spaced": "LH 400 leaves at noon.",
    "westbound": "The LHR-JFK shuttle is hourly.",
    "eastbound": "The JFK-LHR shuttle is hourly.",
    "naming": "Columns are named in snake_case.",
    "bavaria": "Change trains in München.",
    "rights": "Compensation is due after three hours.",
    "seats": "The best seat is by the window.",
    "chinese": "每位旅客可以免费携带一件手提行李。",
    "japanese": "空港のラウンジは二階にあります。",
    "korean": "위탁 수하물은 하나까지 무료입니다.",
    "german": "Die Verspätungen werden von der Bahn mit einem Gutschein erstattet.",
}


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("DEC-0054", "decision"),
        ("BA 117", "joined"),
        ("lh400", "spaced"),
        ("LHR→JFK", "westbound"),
        ("JFK→LHR", "eastbound"),
        ("snake_case", "naming"),
        ("Munchen", "bavaria"),
        ("Muenchen", "bavaria"),
        ("compensaton", "rights"),
        ("what's best?", "seats"),
        ("行李", "chinese"),
        ("行李 宠物", "chinese"),
        ("ラウンジ", "japanese"),
        ("수하물 요금", "korean"),
        ("Verspätung", "german"),
        ("Heathrow Kennedy Airport", "eastbound"),
    ],
)
def test_keywords_as_people_type_them(make_base, query, wanted):
    base = make_base(
        {f"{id_}.md": document(id_, card(text), title="Note") for id_, text in TYPED.items()}
    )
    assert ids(base.search.query(query, mode="keyword"))[0] == wanted


def test_frontmatter_is_not_prose(make_base):
    base = make_base({"a.md": document("a", card("**Claim type:** fact\n\nTea is served."))})
    for word in ("kb_id", "confidence", "reviewed", "internal", "claim"):
        assert not base.search.query(word, mode="keyword").hits


def test_a_correction_is_reported_and_can_be_turned_off(make_base):
    files = {"a.md": document("a", card("Compensation is due."))}
    result = make_base(files).search.query("compensaton", mode="keyword")
    assert result.plan.corrections == {"compensaton": "compensation"}
    exact = make_base(settings={"retrieval.typos": False})
    assert not exact.search.query("compensaton", mode="keyword").hits


@pytest.mark.parametrize("typed", ["com", "compe", "compensat", "compensatio"])
def test_the_last_word_may_be_unfinished(make_base, typed):
    search = make_base({"a.md": document("a", card("Compensation is due."))}).search
    assert search.query(typed, mode="keyword", as_typed=True).hits
    assert not search.query("com now", mode="keyword", as_typed=True).hits


@pytest.mark.parametrize("word", ["thing", "theme", "teams", "wrench"])
def test_a_word_is_not_bent_into_a_common_or_a_very_short_one(make_base, word):
    base = make_base({"a.md": document("a", card("Steep the tea, which warms them."))})
    assert not base.search.query(word, mode="keyword").hits


def test_a_short_word_near_another_is_no_strong_match(make_base):
    base = make_base({"a.md": document("a", card("The piazza is busy.", "Piazza"))})
    (hit,) = base.search.query("pizza", mode="keyword").hits
    assert hit.score < 0.35


@pytest.mark.parametrize("table", [{"OSL": ["Gardermoen"]}, {"Gardermoen": "OSL"}])
@pytest.mark.parametrize("mode", MODES)
def test_a_named_entity_lifts_its_cards_and_excludes_none(make_base, table, mode):
    def lounge(id_, code):
        extra = f"entities: {{airports: [{code}]}}\n"
        return document(id_, card("The lounge has showers."), title="Lounge", extra=extra)

    files = {"a.md": lounge("a", "CPH"), "b.md": lounge("b", "OSL")}
    base = make_base(files, {"retrieval.aliases": table})
    result = base.search.query("showers at Gardermoen", mode=mode)
    assert ids(result) == ["b", "a"]
    assert [entity.values for entity in result.plan.entities] == [("osl",)]


@pytest.mark.parametrize("mode", MODES)
def test_scores_fall_and_mean_the_same_in_every_query(sample, mode):
    for query in OFF_TOPIC:
        assert all(hit.score < 0.35 for hit in sample.search.query(query, mode=mode).hits), query
    scores = [hit.score for hit in sample.search.query("A380 showers", k=200, mode=mode).hits]
    assert scores == sorted(scores, reverse=True)
    assert 0.35 < scores[0] <= 1
    assert scores[-1] >= 0


@pytest.mark.parametrize("mode", ["hybrid", "vector"])
def test_filters_apply_before_the_cut_and_every_passing_card_matches(sample, mode):
    listed = sample.search.query("airline:EK", k=10**30).hits
    assert listed
    assert all("EK" in hit.card.selectors["airline"] for hit in listed)
    found = sample.search.query("bread recipe", k=100, filters=["airline=ek"], mode=mode).hits
    assert {hit.card.chunk_id for hit in found} == {hit.card.chunk_id for hit in listed}


def test_an_unknown_filter_key_suggests_the_nearest(sample):
    with pytest.raises(UsageError, match="did you mean 'status'"):
        sample.search.query("lounge", filters=["staus=draft"])


@pytest.mark.parametrize("mode", MODES)
def test_cards_that_are_not_current_are_flagged_and_lowered(make_base, mode):
    def rule(id_, extra="", **fields):
        return document(
            id_, card("Liquids go in a clear bag."), title="Rule", extra=extra, **fields
        )

    base = make_base(
        {
            "a.md": rule("a", status="deprecated"),
            "b.md": rule("b", "temporal: {effective_to: 2025-12-31}\n"),
            "c.md": rule("c", "temporal: {effective_from: 2027-01-01}\n"),
            "d.md": rule("d"),
            "inbox/e.md": rule("e"),
        }
    )
    result = base.search.query("liquids", mode=mode)
    assert [(hit.card.doc_id, *hit.flags) for hit in result.hits] == [
        ("d",),
        ("a", "deprecated"),
        ("b", "expired"),
        ("c", "not_yet_effective"),
    ]
    assert result.held_back == 1
    assert ids(base.search.query("liquids", mode=mode, as_of=date(2025, 6, 1)))[:2] == ["b", "d"]
    everything = base.search.query("liquids", mode=mode, include_all=True)
    assert (ids(everything), everything.held_back) == (list("abcde"), 0)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("query", ["", "   ", "?!…", '"', "* - ( )", "\x00\x1b", "\ud800"])
def test_a_query_without_words_finds_nothing(make_base, query, mode):
    assert not make_base({"a.md": document("a")}).search.query(query, mode=mode).hits


def test_a_long_query_works_and_a_huge_one_is_refused(sample):
    long = "A380 showers " + " ".join(f"word{number} NEAR(" for number in range(600))
    assert sample.search.query(long).hits
    with pytest.raises(UsageError, match="10,000 characters"):
        sample.search.query("lounge " * 10_000)


def test_most_right_cards_score_above_the_off_topic_line(sample):
    best = [sample.search.query(case.query).hits[0].score for case in sample.evaluation.cases()]
    assert sum(score > 0.35 for score in best) > len(best) / 2


def test_a_long_cards_last_sentence_is_found_though_on_another_subject(make_base):
    rules = " ".join(f"Fare rule {number} limits changes to the ticket." for number in range(70))
    files = {
        "a.md": document("a", card(f"{rules} Violins may ride in the cabin."), title="Rules"),
        "b.md": document("b", card("A film and some music play before take-off."), title="Rules"),
    }
    assert ids(make_base(files).search.query("can I bring my fiddle", mode="vector"))[0] == "a"


def test_a_card_without_a_vector_is_found_by_its_words(sample, root):
    (root / "knowledge/new.md").write_text(document("new", card("Zeppelins moor at the mast.")))
    sample.index.sync(with_vectors=False)
    result = sample.search.query("where do zeppelins moor", sync=False)
    assert ids(result)[0] == "new"
    assert "cannot be found by meaning yet" in result.notes[0]


def test_without_a_model_hybrid_search_goes_by_keywords(make_base):
    base = make_base({"a.md": document("a", card("Tea is served."))}, {"embedding.model": "./none"})
    result = base.search.query("tea")
    assert ids(result) == ["a"]
    assert result.notes


def test_vectors_count_for_little_in_a_language_that_the_model_cannot_read(make_base):
    texts = {
        "bags": "Багаж весом до двадцати килограммов перевозится бесплатно.",
        "pets": "Собак и кошек перевозят в салоне в закрытой переноске.",
        "refund": "Возврат денег за билет занимает до тридцати дней.",
    }
    files = {
        f"{id_}.md": document(id_, card(text, "Правило"), title="Правило")
        for id_, text in texts.items()
    }
    base = make_base(files)
    assert ids(base.search.query("можно ли взять собаку"))[0] == "pets"
    assert base.search.query("как испечь хлеб с семечками").hits[0].score < 0.35
    trusting = make_base(settings={"retrieval.model_languages": "all"})
    assert trusting.search.query("как испечь хлеб с семечками", mode="vector").hits[0].score > 0.35


def test_matches_highlight_corrected_words(make_base):
    base = make_base({"a.md": document("a", card("Compensation is due."))})
    result = base.search.query("compensaton", mode="keyword")
    assert base.search.matches(result, "No compensation") == [(3, 15)]
