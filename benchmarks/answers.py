"""How often `ask` quotes a right answer, and how often it declines when it should.

    python -m benchmarks.answers --work /tmp/beir FOLDER

The folder is in BEIR's layout, with `metadata.answers` on each query. Each further `*.jsonl`
file in it holds questions that must be declined.
"""

import argparse
from pathlib import Path

from benchmarks.beir import evenly, read_lines, write_base
from kbtui import KnowledgeBase
from kbtui.model.evaluation import QueryCase


def cases_in(file: Path) -> list[QueryCase]:
    answerable = file.name == "queries.jsonl"
    return [
        QueryCase(
            str(row["_id"]),
            row["text"],
            expected_answers=tuple(row["metadata"]["answers"]) if answerable else (),
            must_decline=not answerable,
        )
        for row in read_lines(file)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--work", type=Path, required=True, help="where the base is kept")
    parser.add_argument("--queries", type=int, help="use this many, spread over each file")
    parser.add_argument("--mode", default="hybrid")
    parser.add_argument("--min-support", type=float, help="instead of the default")
    options = parser.parse_args()
    root = options.work / options.folder.name
    write_base(options.folder, root)
    settings = {} if options.min_support is None else {"answers.min_support": options.min_support}
    print(
        "| file | questions | with a gold span | declined | mean characters | best score < 0.35 |"
    )
    print("| --- " * 6 + "|")
    with KnowledgeBase.open(root, settings=settings) as base:
        for file in sorted(set(options.folder.glob("*.jsonl")) - {options.folder / "corpus.jsonl"}):
            report = base.evaluation.run(evenly(cases_in(file), options.queries), mode=options.mode)
            searches = (base.evaluation.search(each.case, options.mode) for each in report.results)
            low = sum(all(hit.score < 0.35 for hit in search.hits) for search in searches)
            count = len(report.results)
            lengths = [len(each.answer) for each in report.results if each.answer]
            right = f"{report.summary['answered']:.1%}" if "answered" in report.summary else ""
            print(
                f"| {file.stem} | {count:,} | {right} | {1 - len(lengths) / count:.1%} "
                f"| {sum(lengths) / max(len(lengths), 1):.0f} | {low / count:.1%} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
