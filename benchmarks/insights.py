"""Times a 30-day report on a journal with a million effectiveness rows.

    python -m benchmarks.insights [DAYS_OF_HISTORY ...]

The rows are synthetic: 500,000 questions that cite two cards each, of 1,000 documents with five
cards. The base is indexed by keywords. Times are processor time, and each is also taken
without the indexes.
"""

import itertools
import random
import sqlite3
import statistics
import sys
import tempfile
import time
import uuid
from contextlib import closing
from datetime import timedelta
from pathlib import Path

from kbtui import KnowledgeBase

ROWS, DOCUMENTS, CARDS = 1_000_000, 1_000, 5
TOPICS = ("visa", "parking", "refund", "laptop", "payroll", "badge", "printer", "canteen")


def write_documents(root: Path) -> None:
    for number in range(DOCUMENTS):
        cards = "".join(f"## c{card}\n\nText {number} {card}.\n\n" for card in range(CARDS))
        (root / f"d{number}.md").write_text(f"---\nkb_id: d{number}\n---\n\n{cards}")


def fill(base: KnowledgeBase, days: int) -> None:
    rng, now, count = random.Random(1), base.journal.now(), ROWS // 2
    weights = list(itertools.accumulate(1 / rank for rank in range(1, DOCUMENTS + 1)))
    suggestions, uses = [], []
    for number in range(count + count // 20):
        declined = number % 21 == 20
        when = f"{now - timedelta(days * (1 - number / (count * 1.05))):%Y-%m-%d %H:%M:%S.%f}"
        verdict = rng.choices((None, "accepted", "rejected"), (6, 3, 1))[0]
        id_, question = str(uuid.uuid4()), f"{rng.choice(TOPICS)} rule {rng.randrange(5_000)}"
        suggestions.append((f"{number:032x}", when, id_, declined, verdict, question, question))
        for document in () if declined else rng.choices(range(DOCUMENTS), cum_weights=weights, k=2):
            card = f"d{document}#c{rng.randrange(CARDS)}"
            similarity = rng.randrange(30, 95)
            uses.append((f"{len(uses):032x}", when, id_, f"d{document}", card, similarity, verdict))
    assert len(uses) == ROWS
    with closing(connect(base)) as connection, connection:
        connection.executemany(
            "INSERT INTO suggestions (id, created_at, suggestion_id, abstained, verdict, question,"
            " question_key, organization_id, origin, user_name, answer)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, 'default', 'ask', 'user', printf('%.200c', 'a'))",
            suggestions,
        )
        connection.executemany(
            "INSERT INTO kb_effectiveness (id, created_at, suggestion_id, kb_document_id, chunk_id,"
            " similarity, verdict, organization_id, is_best)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, 'default', 1)",
            uses,
        )


def connect(base: KnowledgeBase) -> sqlite3.Connection:
    connection = sqlite3.connect(base.root / ".kbtui/journal.db")
    connection.execute("PRAGMA cache_size = -400000")
    return connection


def timed(root: Path) -> tuple[float, int]:
    """The median of three, each on a base just opened. The questions' vectors are cached."""
    seconds = []
    for _ in range(4):
        with KnowledgeBase.open(root, settings={"journal.backup": False}) as base:
            started = time.process_time()
            report = base.insights.report(30, sync=False)
            seconds.append(time.process_time() - started)
    return statistics.median(seconds[1:]), sum(each.times_used for each in report.cards)


def measure(days: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_documents(root := Path(folder))
        with KnowledgeBase.open(root, settings={"journal.backup": False}) as base:
            base.index.sync_keywords()
            base.journal.log()
            fill(base, days)
            seconds, rows = timed(root)
            print(f"{days} days of history, {rows:,} rows in the period: {seconds:.2f} s")
            with closing(connect(base)) as connection:
                for name in ("kb_effectiveness_org", "kb_effectiveness_doc", "suggestions_org"):
                    connection.execute(f"DROP INDEX {name}_idx")
            print(f"  without the indexes: {timed(root)[0] / seconds:.1f} times as long")


if __name__ == "__main__":
    for days in sys.argv[1:] or ("365", "90", "30"):
        measure(int(days))
