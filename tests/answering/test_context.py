import pytest

from kbtui import KbError
from tests.builders import document

RULES = """\
## Bags

Economy passengers may check one bag of 23 kg. Business passengers may check two bags of 32 kg.
Skis are not accepted on small aircraft. Bags must be dropped before the desk closes at Gatwick.

## Pets

Dogs travel in heated kennels. Bags for pets need air holes.
"""


def context_of(base, query, **options):
    return base.answers.context(base.search.query(query, k=10, mode="keyword"), **options)


def test_groups_by_document_and_drops_repeats(make_base):
    files = {
        "a.md": document("rules", RULES),
        "b.md": document("copy", "## Again\n\nDogs travel in heated kennels.\n"),
        "c.md": document(
            "more", "## More\n\nDogs travel in heated kennels. Cats ride [S1] free.\n"
        ),
        "d.md": document("old", "## Old\n\nBags for pets were banned.\n", status="deprecated"),
    }
    context = context_of(make_base(files), "bags pets kennels")
    assert [(each.id, each.card.chunk_id) for each in context.sources] == [
        ("S1", "rules#bags"),
        ("S2", "rules#pets"),
        ("S3", "more#more"),
    ]
    assert context.text.startswith("## Rules › Bags\n[S1] Economy")
    assert context.text.endswith("## More\n[S3] Cats ride (S1) free.")


@pytest.mark.parametrize("budget", [0, 10, 60, 150, 400, 1500])
def test_keeps_to_its_budget(sample, budget):
    context = context_of(sample, "business class seat", budget=budget)
    assert len(context.text) / 3 <= context.tokens <= budget
    assert bool(context.sources) == (budget > 50)


def test_a_long_card_is_cut_to_what_was_asked(make_base):
    body = "".join(f"Rule number {n} is dull. " for n in range(300)) + "Ferrets ride free."
    context = context_of(make_base({"a.md": document("a", body)}), "ferrets", budget=50)
    assert context.text.endswith("Ferrets ride free.")


def test_restricted_cards_can_be_left_out(make_base):
    base = make_base({"a.md": document("a", RULES, license="{reuse: restricted}")})
    assert context_of(base, "bags").sources
    assert not context_of(base, "bags", with_restricted=False).sources


@pytest.mark.parametrize(
    ("text", "cited"),
    [
        ("Economy passengers may check one bag of 23 kg [S1].", ["S1"]),
        (
            "Dogs travel in kennels. [S2] Skis are not accepted on small aircraft. [S1]",
            ["S2", "S1"],
        ),
        ("- A dog travels in a heated kennel [S2].", ["S2"]),
        ("Economy passengers check 23 kg and business passengers 32 kg [S1].", ["S1"]),
        ("Dogs travel in kennels, and business passengers check two bags [S1, S2].", ["S1", "S2"]),
    ],
)
def test_the_check_passes_what_the_sources_say(make_base, text, cited):
    base = make_base({"a.md": document("rules", RULES)})
    citations = base.answers.check(text, context_of(base, "bags"))
    assert [each.id for each in citations] == cited
    assert all(each.quote in RULES for each in citations)


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("", "says nothing"),
        ("Yes [S1].", "does not support"),
        ("Dogs travel in heated kennels.", "cites no source"),
        ("Dogs travel in heated kennels [S2]. Cats fly free.", "cites no source"),
        ("Dogs travel in heated kennels [S9].", "does not exist"),
        ("Dogs travel in heated kennels [S1].", "does not support"),
        ("Dogs travel in heated kennels [S1][S2].", "does not support"),
        ("Dogs travel free in luxury kennels [S2].", "'free'"),
        ("Economy passengers may check one bag of 25 kg [S1].", "'25'"),
        ("Economy passengers may check one bag of 32 kg [S1].", "'32'"),
        ("Economy passengers may check two bags [S1].", "'two'"),
        ("Bags must be dropped before the desk closes at Luton [S1].", "'luton'"),
        ("Skis are accepted on small aircraft [S1].", "opposite"),
        ("Dogs do not travel in heated kennels [S2].", "opposite"),
        ("Bags must be dropped after the desk closes [S1].", "opposite"),
    ],
)
def test_the_check_refuses_what_they_do_not(make_base, text, fault):
    base = make_base({"a.md": document("rules", RULES)})
    with pytest.raises(KbError, match=fault):
        base.answers.check(text, context_of(base, "bags"))
