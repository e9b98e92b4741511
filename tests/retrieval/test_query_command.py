import json
import subprocess
import sys

from tests.builders import document


def test_json_has_the_documented_keys(sample, cli):
    value = cli("query", "lounge", "airport:LHR", "-k", 2, "--json").json
    assert {"results", "held_back"} <= value.keys()
    keys = "chunk_id kb_id title text metadata score file_path line_start flags"
    assert [list(each) for each in value["results"]] == [keys.split()] * 2


def test_explain_and_why_not(sample, cli):
    arguments = ("query", "showers at Heathrow", "--explain", "--why-not", "ryanair-fees")
    value = cli(*arguments, "--json").json
    stages = {stage["name"]: stage for stage in value["explain"]["stages"]}
    assert stages["feedback"]["ranking"][0]["id"] == value["results"][0]["chunk_id"]
    assert all(stage["milliseconds"] >= 0 for stage in stages.values())
    assert value["explain"]["plan"]["entities"][0]["values"] == ["lhr"]
    assert value["why_not"]["rank"] > 5
    shown = cli(*arguments).out
    assert all(part in shown for part in ("Heathrow → LHR", "parents", "#1 ", "ryanair-fees is at"))


def test_batch_pairs_a_line_with_every_question(sample, cli):
    questions = "A380 showers\n\n" + "x" * 70_000 + "\nupdated>=soon\r\nRyanair"
    outcome = cli("query", "--batch", "--filter", "status=reviewed", stdin=questions)
    lines = list(map(json.loads, outcome.out.splitlines()))
    assert [bool(line["results"]) for line in lines] == [True, False, False, False, True]
    assert ["error" in line for line in lines] == [False, False, True, True, False]
    assert outcome.status == 1
    assert cli("query", "--batch", "--filter", "staus=x", stdin="a\n").status == 2


def test_warns_of_skipped_files(make_base, cli):
    make_base({"a.md": document("a"), "b.md": "---\ntitle: [\n---\n"})
    assert "skipped knowledge/b.md:" in cli("query", "text", "--mode", "keyword").err


def test_a_keyword_batch_sees_later_edits_and_loads_no_model(make_base, root):
    make_base({"a.md": document("a", "Tea.")})
    command = [sys.executable, "-X", "importtime", "-m", "kbtui", "--root", root, "query"]
    with (
        (root / "imports").open("w") as imports,
        subprocess.Popen(
            [*command, "--batch", "--mode", "keyword"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=imports,
            text=True,
        ) as process,
    ):

        def count(question):
            print(question, file=process.stdin, flush=True)
            return len(json.loads(process.stdout.readline())["results"])

        assert count("tea") == 1
        make_base({"b.md": document("b", "More tea.")})
        assert count("tea") == 2
    loaded = {
        line.rpartition("|")[2].strip() for line in (root / "imports").read_text().splitlines()
    }
    assert "sqlite3" in loaded
    assert loaded.isdisjoint({"onnxruntime", "chromadb", "torch", "textual"})
