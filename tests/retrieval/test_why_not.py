from dataclasses import replace

import pytest

from tests.builders import document

FILES = {
    "best.md": document("best", "## Kennels\n\nKennels for dogs.\n\n## Fees\n\nPay ahead.\n"),
    "second.md": document("second", "## Pets\n\nThere are kennels on some of the larger ships.\n"),
    "old.md": document("old", "## Pets\n\nThere were kennels on the ships.\n", status="deprecated"),
    "draft.md": document("draft", "## Kennels\n\nKennels.\n", status="draft"),
    "other.md": document("other"),
    "empty.md": document("empty", ""),
    "broken.md": "---\nkb_id: lost-id\ntitle: [unclosed\n---\nKennels.\n",
    "inbox/new.md": document("new", "Kennels.\n"),
    "second copy.md": document("second"),
}


@pytest.mark.parametrize(
    ("name", "lost_at", "said"),
    [
        ("best", None, "rank 1"),
        ("knowledge/best.md", None, "rank 1"),
        ("best#fees", "no_match", "none of the words"),
        ("best#feez", "not_indexed", "did you mean 'best#fees'"),
        ("second", "rank", "rank 2"),
        ("old", "rank", "lowered for being deprecated"),
        ("draft", "filter", "status!=draft"),
        ("new", "inbox", "--all"),
        ("other", "no_match", "none of the words"),
        ("empty", "not_indexed", "makes no card"),
        ("knowledge/broken.md", "not_indexed", "knowledge/broken.md:"),
        ("lost-id", "not_indexed", "knowledge/broken.md:"),
        ("knowledge/second copy.md", "not_indexed", "already taken"),
        ("\x00\ud800", "not_indexed", "no indexed document"),
        ("secnod", "not_indexed", "did you mean 'second'"),
    ],
)
def test_says_where_a_document_was_lost(make_base, name, lost_at, said):
    search = make_base(FILES).search
    result = search.query("kennels", k=1, filters=["type=note", "status!=draft"], mode="keyword")
    verdict = search.why_not(result, name)
    assert verdict.lost_at == lost_at
    assert said in verdict.message


def test_names_the_first_stage_and_the_rank_without_it(make_base):
    base = make_base(FILES)
    base.index.sync_keywords()
    plan = base.search.plan("kennels status!=draft", k=1, mode="keyword")
    verdict = base.search.why_not(base.search.execute(replace(plan, parents=1)), "second")
    assert (verdict.lost_at, verdict.rank) == ("stage_1", 2)


def test_the_rank_is_the_one_that_a_longer_list_shows(sample):
    tenth = sample.search.query("lost suitcase", k=10).hits[-1]
    verdict = sample.search.why_not(sample.search.query("lost suitcase", k=3), tenth.card.chunk_id)
    assert (verdict.rank, verdict.score) == (10, tenth.score)
