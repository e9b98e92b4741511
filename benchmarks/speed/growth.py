"""Whether editing and rebuilding, over and over, uses more and more disk."""

import re
import shutil
from pathlib import Path

from benchmarks.speed.bases import path_of, write_cards
from benchmarks.speed.measuring import report
from kbtui import KnowledgeBase

ROUNDS = 100
FILES_A_ROUND = 10


def growth(work: Path, pages: list[dict]) -> None:
    root, sizes = work / "growth", []
    shutil.rmtree(root, ignore_errors=True)
    write_cards(root, pages, 1000)
    originals = [(root / path_of(n)).read_text("utf-8") for n in range(FILES_A_ROUND)]
    for round_ in range(ROUNDS + 1):
        for number, text in enumerate(originals):
            edited = re.sub(r"(## Note \d\n\n)", rf"\1Edit {round_}. ", text)
            (root / path_of(number)).write_text(edited, "utf-8")
        with KnowledgeBase.open(root) as base:
            assert base.index.rebuild().embedded >= FILES_A_ROUND
        sizes.append([_megabytes(root / ".kbtui", each) for each in ("index/**/*", "vectors.db*")])
    index, cache = zip(*sizes, strict=True)
    # Chroma's folder swells and is remade, so the peaks are what compare.
    early, late = max(index[: ROUNDS // 4]), max(index[-ROUNDS // 4 :])
    label = f"index over {ROUNDS} rounds of edits, last quarter against first"
    report(label, f"{late:.1f} MB, {early:.1f} MB", late / early, most=1.05)
    report(
        "its vector cache, at most and at first",
        f"{max(cache):.1f} MB, {cache[0]:.1f} MB",
        max(cache) / cache[0],
    )


def _megabytes(folder: Path, pattern: str) -> float:
    return sum(file.stat().st_size for file in folder.glob(pattern) if file.is_file()) / 1e6
