import errno
import os
import stat
import subprocess
import sys

import pytest

from kbtui import ChangeSet, EditRefusedError, UnavailableError
from kbtui.corpus import writer
from kbtui.model.changes import FileChange
from tests.builders import document, snapshot_of, write_files

THREE = {f"{name}.md": document(name) for name in "abc"}


def test_a_save_keeps_permissions_and_links(make_base, root, tmp_path):
    write_files(tmp_path, {"elsewhere.md": document("a")})
    (tmp_path / "elsewhere.md").chmod(0o640)
    (root / "knowledge/a.md").symlink_to("../../elsewhere.md")
    base = make_base()
    base.apply(base.edits.set(["a"], ["title=New"]))
    base.apply(base.edits.move("a", "knowledge/deep/a.md"))
    assert (root / "knowledge/deep/a.md").resolve() == (tmp_path / "elsewhere.md").resolve()
    assert "title: New" in (tmp_path / "elsewhere.md").read_text()
    assert stat.S_IMODE((tmp_path / "elsewhere.md").stat().st_mode) == 0o640


def test_a_read_only_file_is_not_replaced(make_base, root):
    base = make_base(THREE)
    (root / "knowledge/b.md").chmod(0o444)
    with pytest.raises(EditRefusedError, match=r"b\.md is read-only"):
        base.apply(base.edits.set(["knowledge"], ["title=New"]))
    assert (root / "knowledge/a.md").read_text() == THREE["a.md"]


def test_a_file_that_changed_since_the_plan_stops_the_whole_set(make_base, root):
    base = make_base(THREE)
    changes = base.edits.set(["knowledge"], ["title=New"])
    write_files(root, {"knowledge/c.md": "someone else's"})
    before = snapshot_of(root)
    with pytest.raises(EditRefusedError, match="changed on disk"):
        base.apply(changes)
    assert snapshot_of(root) == before


@pytest.mark.parametrize("path", ["../x.md", "/tmp/x.md", "knowledge/../../x.md", ".git/config"])
def test_nothing_is_written_outside_the_base(make_base, path):
    with pytest.raises(EditRefusedError, match="outside"):
        make_base().apply(ChangeSet("escape", (FileChange(path, None, b"x"),)))


def test_a_full_disk_halfway_puts_everything_back(make_base, root, monkeypatch):
    base = make_base(THREE)
    before, write = snapshot_of(root), writer.write_atomically

    def fail_on_c(file, data):
        if file.name == "c.md":
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(file))
        write(file, data)

    monkeypatch.setattr(writer, "write_atomically", fail_on_c)
    with pytest.raises(UnavailableError, match=r"knowledge/c\.md: No space"):
        base.apply(base.edits.set(["knowledge"], ["title=New"]))
    assert snapshot_of(root) == before


DIE_AT_THIRD_FILE = """
import os, sys
from kbtui import KnowledgeBase
from kbtui.corpus import writer

write = writer.write_atomically
writer.write_atomically = lambda f, data: os._exit(9) if f.name == "c.md" else write(f, data)
base = KnowledgeBase.open(sys.argv[1])
base.apply(base.edits.set(["knowledge"], ["title=New"]))
"""


def test_a_set_of_changes_cut_short_by_a_kill_is_taken_back(make_base, root):
    write_files(root / "knowledge", THREE)
    before = snapshot_of(root)
    assert subprocess.run([sys.executable, "-c", DIE_AT_THIRD_FILE, root]).returncode == 9
    assert snapshot_of(root) != before
    make_base()
    assert snapshot_of(root) == before
