import os
import shutil
import subprocess

import pytest

from kbtui import KnowledgeBase, UsageError
from kbtui.corpus.reader import MAX_FILE_BYTES
from tests.builders import document, snapshot_of, write_files
from tests.outside_data import DATA, needs_data


def test_what_counts_as_a_document(make_base, root):
    write_files(root, {".gitignore": "*.tmp.md\n/knowledge/build/\n[\n", "README.md": "x"})
    names = ["a.md", "B.MARKDOWN", "c.txt", ".hidden/d.md", "e.tmp.md", "build/f.md"]
    names += ["sub/private.md", "sub/keep.tmp.md", "sub/build/g.md"]
    base = make_base({**dict.fromkeys(names, "x"), "sub/.kbignore": "private.md\r\n!keep.tmp.md"})
    found = [path.removeprefix("knowledge/") for path in base.documents.paths()]
    assert found == ["B.MARKDOWN", "a.md", "sub/build/g.md", "sub/keep.tmp.md"]


def test_links_are_followed_once(make_base, root, tmp_path):
    base = make_base({"real/a.md": "x"})
    write_files(tmp_path, {"outside/b.md": "y"})
    for name, target in {
        "alias": "real",
        "real/loop": "..",
        "copy.md": "real/a.md",
        "more": tmp_path / "outside",
        "broken.md": "nowhere.md",
    }.items():
        (root / "knowledge" / name).symlink_to(target)
    found = base.documents.read()
    assert [each.path for each in found.documents] == ["knowledge/more/b.md", "knowledge/real/a.md"]
    assert [problem.path for problem in found.skipped] == ["knowledge/broken.md"]


@pytest.mark.parametrize(
    "encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_encodings_give_the_same_cards_and_survive_an_edit(make_base, root, encoding):
    text = document("a", "## Café\r\n\r\n“Naïve” – yes.")
    base = make_base({"a.md": text.encode(encoding)})
    (card,) = base.documents.get("a").cards
    assert (card.title, card.text) == ("Café", "“Naïve” – yes.")
    base.apply(base.edits.set(["a"], ["confidence=low"], touch=False))
    assert (root / "knowledge/a.md").read_bytes() == text.replace("high", "low").encode(encoding)


@pytest.mark.parametrize(
    ("content", "line", "code"),
    [
        (b"\x89PNG\r\n\x00\x00binary and more", 2, "encoding"),
        ("é\né\n".encode() + b"\xe9", 3, "encoding"),
        ("one\nПривет".encode("cp1251"), 2, "encoding"),
        (b"x" * (MAX_FILE_BYTES + 1), 1, "too-large"),
    ],
    ids=["binary", "mixed", "another code page", "huge"],
)
def test_a_file_that_is_not_text_is_skipped_and_blocks_nothing(make_base, content, line, code):
    found = make_base({"bad.md": content, "good.md": document("good")}).documents.read()
    assert [each.kb_id for each in found.documents] == ["good"]
    assert [(each.line, each.code) for each in found.skipped] == [(line, code)]


def test_a_pipe_and_an_undecodable_name_are_reported(make_base, root):
    os.mkfifo(root / "knowledge/pipe.md")
    (root / "knowledge" / os.fsdecode(b"caf\xe9.md")).write_text("x")
    skipped = make_base().index.rebuild(keyword_only=True).stats.skipped
    assert [problem.code for problem in skipped] == ["unreadable", "unreadable"]


def test_the_shorter_path_keeps_a_shared_id(make_base):
    base = make_base(dict.fromkeys(["a copy.md", "b.md", "a.md"], document("a")))
    for names in ((), ["knowledge/b.md", "knowledge/a copy.md"]):
        problems = base.documents.validate(names)
        assert [(p.path[10:], p.line) for p in problems] == [("a copy.md", 2), ("b.md", 2)]
        assert "knowledge/a.md" in problems[0].message
    base.apply(base.edits.fix())
    assert base.documents.validate() == []
    assert base.documents.path("a") == "knowledge/a.md"


def test_an_id_changed_since_the_last_commit_is_an_error(make_base, root):
    base = make_base({"a.md": document("a"), "b.md": document("b")})
    author = ["-c", "user.name=Tests", "-c", "user.email=tests@example.com"]
    for command in (["init"], ["add", "."], [*author, "commit", "-m", "first"]):
        subprocess.run(["git", *command], cwd=root, check=True, capture_output=True)
    write_files(root / "knowledge", {"a.md": document("other"), "b.md": document("b", "new")})
    assert [(p.path, p.code) for p in base.documents.validate()] == [
        ("knowledge/a.md", "id-changed")
    ]


def test_a_name_is_a_path_from_here_or_from_the_root_or_an_id(make_base, root, monkeypatch):
    base = make_base({"sub/a.md": document("alpha"), "b.md": document("b")})
    monkeypatch.chdir(root / "knowledge/sub")
    for name in ("a.md", "knowledge/sub/a.md", "alpha", ".", str(root / "knowledge/sub/a.md")):
        assert base.documents.paths([name]) == ["knowledge/sub/a.md"]
    with pytest.raises(UsageError, match=r"did you mean 'knowledge/b\.md'"):
        base.documents.paths(["knowledge/bb.md"])


@needs_data
@pytest.mark.parametrize("tree", ["flights", "endoflife/tree", "jekyll/tree", "hexo/tree"])
def test_real_trees_are_read_without_being_changed(tmp_path, tree):
    root = shutil.copytree(DATA / "trees" / tree, tmp_path / "tree", copy_function=shutil.copyfile)
    root.chmod(0o755)
    before = snapshot_of(root)
    with KnowledgeBase.open(root) as base:
        stats = base.index.rebuild(keyword_only=True).stats
        assert stats.document_count >= 0.98 * len(base.documents.paths()) > 0
    assert snapshot_of(root) == before
