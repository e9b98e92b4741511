"""A small base about an office, and answers that people accepted, for the tests of learning."""

import io
import json

from tests.builders import document

FILES = {
    "it/printers.md": document(
        "printers",
        "## Printing in colour\n\nColour printing costs 20 cents a page, and needs your badge.\n\n"
        "## Paper jams\n\nOpen the side door of the printer and pull the jammed sheet upwards.\n",
        tags="[printing]",
    ),
    "it/laptops.md": document(
        "laptops", "## Replacement\n\nLaptops are replaced every three years by the help desk.\n"
    ),
    "building/parking.md": document(
        "parking",
        "## Car park\n\nThe car park under the building has chargers for electric cars.\n",
    ),
}

QUESTION = "How long is a password reset link valid?"
RESET = "Password reset links expire after 30 minutes."
RESET_AGAIN = "The link for resetting your password is only valid for thirty minutes."
RESET_DENIED = "Password reset links expire after 15 minutes."
EXPENSES = "Expense reports must be submitted within 60 days of the purchase."
EXPENSES_AGAIN = "You have 60 days from the date of purchase to hand in your expense report."
VPN = "The VPN drops on hotel wifi because UDP is blocked; switching the client to TCP fixes it."


def answers(*texts, user="ana", first=1, **more):
    """The lines of a `learn` file. A text may be a dict, which overrides the line's fields."""
    lines = (
        {"suggestion_id": f"s{number}", "user": user, **more}
        | (each if isinstance(each, dict) else {"text": each})
        for number, each in enumerate(texts, first)
    )
    return "".join(json.dumps(line) + "\n" for line in lines)


def teach(base, *texts, **more):
    """The lessons, in order."""
    report = base.learning.learn(io.BytesIO(answers(*texts, **more).encode()))
    assert not report.bad_lines
    return list(report.lessons.values())


def exported(base, **options):
    lines = []
    base.journal.export(lines.append, **options)
    return "".join(lines)
