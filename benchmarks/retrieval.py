"""nDCG@10 by document on folders in BEIR's layout, through the public library.

    python -m benchmarks.retrieval --work /tmp/beir [--ablate] [--rerank] FOLDER...

Each folder becomes a base under the work folder, which keeps its vectors for the next run.
"""

import argparse
from pathlib import Path

from benchmarks.beir import evenly, judged_cases, write_base
from kbtui import KnowledgeBase

#: A row's name, its mode, and how its settings differ from the defaults.
DEFAULT = ("default", "hybrid", {})
ABLATIONS = (
    ("keywords only", "keyword", {}),
    ("vectors only", "vector", {}),
    ("no feedback", "hybrid", {"retrieval.feedback": 0}),
    ("flat, no stage 1", "hybrid", {"retrieval.two_stage.enabled": False}),
    ("stage 1 keeps 10", "hybrid", {"retrieval.two_stage.parents": 10}),
    ("no typo correction", "hybrid", {"retrieval.typos": False}),
    ("vectors trusted in every language", "hybrid", {"retrieval.model_languages": "all"}),
)
LEGACY = ("legacy chunking", "hybrid", {"chunking.strategy": "legacy"})
RERANK = ("with the reranker", "hybrid", {"retrieval.rerank.enabled": True})


def measure(folder: Path, work: Path, rows: list, most_queries: int | None) -> list[str]:
    """A cell for each row: the figure, and the median time as a multiple of the default's."""
    write_base(folder, work / folder.name)
    cases = evenly(judged_cases(folder), most_queries)
    with KnowledgeBase.open(work / folder.name) as base:
        reports = [base.evaluation.run(cases, mode=mode, settings=own) for _, mode, own in rows]
    usual = reports[0].latency["p50_ms"]
    return [
        f"{each.summary['ndcg_at_10']:.3f} ({each.latency['p50_ms'] / usual:.1f}×)"
        for each in reports
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--work", type=Path, required=True, help="where the bases are kept")
    parser.add_argument("--queries", type=int, help="use this many, spread over each set")
    parser.add_argument("--ablate", action="store_true", help="leave out one idea at a time")
    parser.add_argument("--legacy", action="store_true", help="add windows; embeds again")
    parser.add_argument("--rerank", action="store_true", help="add the cross-encoder")
    options = parser.parse_args()
    rows = [DEFAULT, *ABLATIONS * options.ablate, *[LEGACY] * options.legacy]
    rows += [RERANK] * options.rerank
    columns = [measure(each, options.work, rows, options.queries) for each in options.folders]
    print("| |", " | ".join(folder.name for folder in options.folders), "|")
    print("| --- " * (len(columns) + 1) + "|")
    for (name, *_), *cells in zip(rows, *columns, strict=True):
        print(f"| {name} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
