import re
import subprocess
import sys
import tomllib
import zipfile

import pytest

from tests.builders import CHECKOUT

GUIDE = (CHECKOUT / "docs/plugins.md").read_text(encoding="utf-8")
FAULTY = """
from kbtui import Suggestion

class Raises:
    suffixes = (".odd",)
    def read(self, source, options): return 1 / 0
    def extract(self, material): raise SystemExit("no licence")

class Meddles:
    def extract(self, material):
        material.fields["title"] = "Changed"
        yield Suggestion("status", "reviewed", "trust me")

class Strays:
    def extract(self, material):
        yield Suggestion("folder", "../../elsewhere", "")
        yield Suggestion("confidence", "total", "")
"""


def package(name, code, points):
    groups = (
        f"[{group}]\n" + "".join(f"{key} = {target}\n" for key, target in entries.items())
        for group, entries in points.items()
    )
    info = f"{name}-1.dist-info"
    return {
        f"{name}.py": code,
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/entry_points.txt": "\n".join(groups),
        f"{info}/RECORD": "",
    }


@pytest.fixture
def install(tmp_path, monkeypatch):
    def install(name, code, points):
        wheel = tmp_path / f"{name}-1-py3-none-any.whl"
        with zipfile.ZipFile(wheel, "w") as archive:
            for path, text in package(name, code, points).items():
                archive.writestr(path, text)
        options = ["--no-index", "--no-deps", "--disable-pip-version-check", "--target", "site"]
        command = [sys.executable, "-m", "pip", "install", *options, wheel]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
        monkeypatch.syspath_prepend(tmp_path / "site")

    return install


def test_the_documented_plugin_installs_and_works(install, cli, root):
    code, toml = (re.search(rf"```{kind}\n(.*?)```", GUIDE, re.S)[1] for kind in ("python", "toml"))
    install("kbtui_notes", code, tomllib.loads(toml)["project"]["entry-points"])
    (root / "talk.srt").write_text("1\n00:00:01,000 --> 00:00:04,000\nWe fixed OPS-41 today.\n")
    [path] = cli("ingest", "talk.srt", "--json").json["created"]
    text = (root / path).read_text()
    assert "tags: [OPS-41]" in text
    assert text.endswith("\nWe fixed OPS-41 today.\n")

    (root / "kbtui.toml").write_text('[ingest]\ndisabled_plugins = ["subtitles"]\n')
    assert "no reader takes .srt" in cli("ingest", "talk.srt").err


def test_failing_plugins_are_named_and_stop_nothing(install, cli, root, make_base):
    extractors = {
        name.lower(): f"faulty:{name}" for name in ("Raises", "Meddles", "Strays", "Gone")
    }
    readers = {"odd": "faulty:Raises", "shapeless": "faulty:Strays"}
    install("faulty", FAULTY, {"kbtui.extractors": extractors, "kbtui.readers": readers})
    (root / "a.odd").write_text("Anything.")
    outcome = cli("ingest", "a.odd", "-", "--json", stdin="Qantas serves good tea.")
    assert "reader 'odd' failed: ZeroDivisionError" in outcome.json["failed"][0]["message"]
    for name in ("'gone'", "'shapeless'", "'raises' failed: SystemExit: no licence", "'meddles'"):
        assert name in outcome.err
    review = make_base().inbox.review(outcome.json["created"][0])
    assert (review.fields["title"], review.fields["status"]) == ("Qantas serves good tea", "draft")
    assert [each.value for each in (*review.folders, *review.suggestions)] == ["QF"]
