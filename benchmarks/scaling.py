"""Whether ten times the input costs about ten times as much, for awkward shapes of document.

python -m benchmarks.scaling
"""

import tempfile
import time
from pathlib import Path

from kbtui import KnowledgeBase

SIZE = 400
SHAPES = {
    "cards": lambda n: "".join(f"## Topic {i}\n\nSome words about it.\n\n" for i in range(n)),
    "one heading repeated": lambda n: "## Same\n\ntext\n\n" * n,
    "one long line": lambda n: "word " * 50 * n,
    "one long word": lambda n: "x" * 250 * n,
    "blank lines": lambda n: "\n" * 40 * n + "text",
    "blanks in a line": lambda n: "a" + " " * 250 * n + "b",
    "list items": lambda n: "- item\n" * 10 * n,
    "quoted lines": lambda n: "> quote\nlazy\n" * 5 * n,
    "link definitions": lambda n: "".join(f"[{i}]: /page\n" for i in range(5 * n)) + "text",
    "open brackets": lambda n: "[a](" * 50 * n,
    "lines of open brackets": lambda n: "[a\n" * 5 * n,
    "open tags": lambda n: "<a b=" * 50 * n,
    "labels and code": lambda n: "**Summary:** x.\n```json\n{}\n```\n" * 5 * n,
    "selectors": lambda n: "**Applies to:** " + "".join(f"k{i}=v, " for i in range(5 * n)),
    "Chinese": lambda n: "知识库的文档" * 30 * n,
    "fields": lambda n: "---\n" + "".join(f"k{i}: v\n" for i in range(5 * n)) + "---\ntext",
    "tags": lambda n: "---\ntags: [" + "".join(f"t{i}, " for i in range(5 * n)) + "]\n---\ntext",
}


def seconds_for(text: str) -> float:
    """To index a document's keywords, edit a field and move it."""
    with tempfile.TemporaryDirectory() as folder, KnowledgeBase.open(folder) as base:
        Path(folder, "a.md").write_text(text)
        started = time.process_time()
        base.index.sync_keywords()
        base.edits.set([f"{folder}/a.md"], ["title=New"])
        base.edits.move(f"{folder}/a.md", f"{folder}/sub/b.md")
        seconds = time.process_time() - started
        if skipped := base.index.stats().skipped:
            raise SystemExit(f"not measured: {skipped[0]}")
    return seconds


def main() -> None:
    for name, make in SHAPES.items():
        small = min(seconds_for(make(SIZE)) for _ in range(2))
        large = seconds_for(make(10 * SIZE))
        print(f"{name:24} {small * 1000:6.0f} ms {large * 1000:7.0f} ms {large / small:5.1f}x")


if __name__ == "__main__":
    main()
