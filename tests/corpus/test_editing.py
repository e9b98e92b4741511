import pytest

from kbtui import EditRefusedError, UsageError
from tests.builders import document, snapshot_of, write_files


def text_of(root, name="a.md"):
    return (root / "knowledge" / name).read_bytes().decode()


def set_fields(base, *assignments, **options):
    changes = base.edits.set(["knowledge/a.md"], assignments, **options)
    base.apply(changes)
    return [refusal.message for refusal in changes.refused]


def test_an_edit_changes_its_value_and_the_date(make_base, root):
    text = document("a", confidence="high  # why", tags="[x, y]", updated="'2025-02-01'")
    base = make_base({"a.md": text})
    assert set_fields(base, "confidence=Low", "tags+=z", "tags-=x", "code=0123", "pin:=true") == []
    assert text_of(root) == (
        text.replace("high  #", "low  #")
        .replace("[x, y]\n", "[y, z]\ncode: '0123'\npin: true\n")
        .replace("2025-02-01", "2026-03-14")
    )


@pytest.mark.parametrize(
    ("fields", "assignment", "options", "updated"),
    [
        ({}, "confidence=low", {"touch": False}, "2025-02-01"),
        ({}, "updated=5 Jan 2026", {}, "2026-01-05"),
        ({}, "confidence=high", {}, "2025-02-01"),
        ({"updated": None}, "confidence=low", {}, None),
    ],
)
def test_when_the_date_is_left_alone(make_base, fields, assignment, options, updated):
    base = make_base({"a.md": document("a", **fields)})
    set_fields(base, assignment, **options)
    assert base.documents.get("a").fields.get("updated") == updated


@pytest.mark.parametrize("old", ["draft", "reviewed", "deprecated"])
@pytest.mark.parametrize("new", ["draft", "reviewed", "deprecated"])
def test_status_lifecycle(make_base, old, new):
    base = make_base({"a.md": document("a", status=old)})
    assert bool(set_fields(base, f"status={new}")) == ((old, new) == ("deprecated", "reviewed"))
    set_fields(base, f"status={new}", force=True)
    assert base.documents.get("a").fields["status"] == new


@pytest.mark.parametrize(
    ("assignments", "options", "words"),
    [
        (["kb_id=new"], {}, "cannot change"),
        ([], {"unset": ["kb_id"]}, "cannot change"),
        (["status=reviewd"], {}, "did you mean 'reviewed'"),
        (["created=03/04/2025"], {}, "ambiguous"),
        (["title="], {}, "required"),
        (["source=me"], {}, "group"),
    ],
)
def test_refused_edits_touch_nothing(make_base, root, assignments, options, words):
    base = make_base({"a.md": document("a")})
    assert words in set_fields(base, *assignments, **options)[0]
    assert text_of(root) == document("a")


def test_problems_elsewhere_never_block_an_edit(make_base, root):
    base = make_base({"a.md": document("a", "## Empty\n", confidence="sure", created=None)})
    assert set_fields(base, "title=New") == []
    assert "title: New\n" in text_of(root)


def test_a_file_without_frontmatter_gains_a_block_in_its_own_line_ends(make_base, root):
    base = make_base({"a.md": "# A\r\ntext", "b.md": document("b")})
    assert "already taken" in set_fields(base, "kb_id=b")[0]
    set_fields(base, "kb_id=a", "title=A")
    assert text_of(root) == "---\r\nkb_id: a\r\ntitle: A\r\n---\r\n# A\r\ntext"


def test_toml_frontmatter_is_edited_in_place(make_base, root):
    base = make_base({"a.md": '+++\ntitle = "A"  # why\nupdated = 2025-01-01\n+++\ntext'})
    set_fields(base, "title=B")
    assert text_of(root) == '+++\ntitle = "B"  # why\nupdated = 2026-03-14\n+++\ntext'


def test_a_filter_chooses_the_files_and_a_broken_one_stops_no_other(make_base):
    files = {name: document(name[0], tags="[x]") for name in ("a.md", "b.md")}
    base = make_base({**files, "c.md": document("c"), "d.md": document("d", title="x: y")})
    assert base.edits.set([], ["confidence=low"], filters=["tags=x"]).paths == [
        "knowledge/a.md",
        "knowledge/b.md",
    ]
    changes = base.edits.set(["knowledge"], ["confidence=low"])
    assert len(changes.changes) == 3
    assert [(each.path, each.message[:7]) for each in changes.refused] == [
        ("knowledge/d.md", "line 4:")
    ]


LINKED = {
    "one/a.md": document("a", "See [b](../two/b.md#card) and [[b]].\n"),
    "two/b.md": document("b", "Back to [a](../one/a.md).\n"),
}


def test_a_move_repairs_links_both_ways_and_leaves_the_dates(make_base, root):
    base = make_base(LINKED)
    before = snapshot_of(root)
    base.apply(base.edits.move("b", "knowledge/one/deep/bee.md"))
    assert text_of(root, "one/a.md") == document("a", "See [b](deep/bee.md#card) and [[bee]].\n")
    assert text_of(root, "one/deep/bee.md") == document("b", "Back to [a](../a.md).\n")
    base.apply(base.edits.undo())
    assert snapshot_of(root) == before
    assert not (root / "knowledge/one/deep").exists()


def test_a_folder_moves_with_its_documents(make_base, root):
    base = make_base(LINKED)
    base.apply(base.edits.move("knowledge/two", "knowledge/three"))
    assert "(../three/b.md#card)" in text_of(root, "one/a.md")
    assert base.documents.path("b") == "knowledge/three/b.md"


@pytest.mark.parametrize("destination", ["../../x.md", "x.md", "/tmp/x.md", "knowledge/.git/x.md"])
def test_a_move_stays_inside_the_tree(make_base, destination):
    with pytest.raises(UsageError):
        make_base(LINKED).edits.move("a", destination)


def test_a_move_overwrites_nothing(make_base):
    with pytest.raises(EditRefusedError, match="already exists"):
        make_base(LINKED).edits.move("a", "knowledge/two/b.md")


@pytest.mark.parametrize("title", ["NO", "A: b # c", "../../x", "東京", "Plain"])
def test_a_new_document_is_valid_and_has_an_id_of_its_own(make_base, title):
    base = make_base({"tips/plain-one.md": document("plain", type="hack")})
    changes = base.edits.new("hack", title)
    base.apply(changes)
    (path,) = changes.paths
    assert path.startswith("knowledge/tips/")
    assert base.documents.validate() == []
    created = base.documents.get(path)
    assert (created.title, created.fields["status"]) == (title, "draft")
    assert [card.title for card in created.cards] == ["How it works", "Risks"]


def test_a_base_has_templates_of_its_own(make_base, root):
    write_files(root, {".templates/recipe.md": "---\ntags: [food]\n---\n## Method\n\n{{title}}\n"})
    base = make_base()
    base.apply(base.edits.new("recipe", "Soup", folder="hot/soups"))
    soup = base.documents.get("knowledge/hot/soups/soup.md")
    assert (soup.fields["tags"], soup.cards[0].text) == (["food"], "Soup")


def test_undo_goes_back_step_by_step_after_a_restart(make_base, root):
    base = make_base({"a.md": document("a")})
    states = []
    for plan in (
        lambda: base.edits.set(["a"], ["title=Two"]),
        lambda: base.edits.new("note", "B"),
        lambda: base.edits.move("a", "knowledge/sub/"),
        lambda: base.edits.delete(["a"]),
    ):
        states.append(snapshot_of(root))
        base.apply(plan())
    assert len(list(root.glob(".kbtui/history/trash/*/knowledge/sub/a.md"))) == 1
    reopened = make_base()
    for state in reversed(states):
        reopened.apply(reopened.edits.undo())
        assert snapshot_of(root) == state
    assert not reopened.edits.undo().changes


def test_undo_keeps_later_edits_and_refuses_where_they_overlap(make_base, root):
    base = make_base({"a.md": document("a")})
    set_fields(base, "title=Two")
    write_files(root, {"knowledge/a.md": text_of(root) + "Later.\n"})
    base.apply(base.edits.undo())
    assert text_of(root) == document("a") + "Later.\n"
    set_fields(base, "title=Two")
    write_files(root, {"knowledge/a.md": text_of(root).replace("Two", "Three")})
    changes = base.edits.undo()
    assert (changes.paths, len(changes.refused)) == ([], 1)
    base.apply(base.edits.undo(skip_changed=True))
    assert "Three" in text_of(root)
    assert not base.edits.undo().refused
