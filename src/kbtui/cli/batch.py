"""Answers a question a line from standard input."""

import sys
from collections.abc import Callable, Iterator
from typing import Any

from kbtui.cli.session import Session
from kbtui.model.errors import UsageError


def run_batch(
    session: Session, answer: Callable[[str], dict[str, Any]], empty: dict[str, Any]
) -> int:
    """Prints a JSON line for every line, a blank or faulty one too, so that the two pair up."""
    status = 0
    for number, line in enumerate(_lines(), 1):
        try:
            session.json_line(answer(line))
        except UsageError as error:
            session.warn(f"line {number}: {error}")
            session.json_line({**empty, "error": str(error)})
            status = 1
    return status


def _lines() -> Iterator[str]:
    for line in sys.stdin.buffer:
        yield line.decode("utf-8-sig", "replace").strip()
