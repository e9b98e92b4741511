"""`stored-1/` is a base as the first release left it, with `.kbtui/` as `state/`. Never edit it.

The journal's own fixture is beside its migrations' tests.
"""

import shutil
from pathlib import Path

import pytest

from tests.builders import snapshot_of


@pytest.fixture(autouse=True)
def _stored(root):
    shutil.copytree(Path(__file__).with_name("stored-1"), root, dirs_exist_ok=True)
    (root / "state").rename(root / ".kbtui")


def test_documents_settings_and_evaluation_files_are_read_unchanged(cli, root):
    before = snapshot_of(root)
    assert cli("validate", "--json").json == {"problems": []}
    cards = {card["chunk_id"]: card for card in cli("chunks", "--json").json}
    assert sorted(cards) == ["bread#crust", "tea#green-tea"]
    assert cards["tea#green-tea"]["metadata"]["oven"] == ["NONE"]
    outcome = cli("eval", "--baseline", "eval/baseline.json", "--json")
    assert (outcome.status, [case["passed"] for case in outcome.json["queries"]]) == (0, [True] * 2)
    assert snapshot_of(root) == before


def test_a_rejection_is_remembered(cli):
    outcome = cli("ingest", "rumour.txt")
    assert "no source" in outcome.out + outcome.err


def test_the_last_change_is_undone_and_unsaved_work_comes_back(cli, root, make_base):
    assert cli("undo", "--json").json["changed"] == ["knowledge/bread.md"]
    assert "confidence: high" in (root / "knowledge/bread.md").read_text()
    [buffer] = make_base().buffers.unsaved.all()
    assert (buffer.path, buffer.text[-15:]) == ("knowledge/tea.md", "Not saved yet.\n")


def test_an_export_and_spooled_searches_reach_the_journal(cli):
    assert cli("journal", "import", "journal-export.jsonl").status == 0
    questions = [entry["question"] for entry in cli("log", "--json").json]
    assert questions == ["How long do I steep green tea?", "crust"]
