"""The lists of the Inbox view. Each takes values and posts a message when a row is ticked."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import ClassVar, TypeVar

from textual.binding import Binding, BindingType
from textual.content import Content
from textual.message import Message

from kbtui.model.documents import Card, text_at
from kbtui.model.ingest import FOLDER, Suggestion
from kbtui.model.terminal import counted, one_line, printable
from kbtui.model.triage import Match, QueueItem, Review
from kbtui.tui.inbox.picks import Picks
from kbtui.tui.widgets.labels import muted, problem_mark, problem_text, wrapped
from kbtui.tui.widgets.rows import Rows, spread

Item = TypeVar("Item")

# Past this, cards show only their headings, so that a book is as quick to step to as a note.
_MOST_DRAFT_LETTERS = 6_000
_MOST_CARDS = 300


class Pane(Rows[Item]):
    ALLOW_MAXIMIZE = True
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "tick", "Tick this row", id="inbox_tick", show=False)
    ]

    def __init__(
        self, title: str, draw: Callable[[Item, int], Content], tall: bool = False
    ) -> None:
        super().__init__(draw, tall=tall, id=f"inbox-{title.lower()}")
        self.add_class("pane")
        self.border_title = title

    def action_tick(self) -> None:
        self.action_choose()


def _tick(is_ticked: bool) -> Content:
    return (
        Content.styled("● ", "$text-success") if is_ticked else Content.styled("○ ", "$text-muted")
    )


class Queue(Pane[tuple[QueueItem, bool]]):
    HELP = "What waits in inbox/. Tick several items to approve, merge or reject them together."

    class Ticked(Message):
        """Unlike in the other panes, a click here only shows the item."""

    def __init__(self) -> None:
        super().__init__("Queue", self._line)

    def action_tick(self) -> None:
        self.post_message(self.Ticked())

    def show_queue(
        self, items: Collection[QueueItem], marked: Collection[str], cursor: int
    ) -> None:
        self.show([(item, item.key in marked) for item in items], cursor)
        self.border_title = f"Queue {len(items):,}" if items else "Queue"
        self.border_subtitle = f"{len(marked):,} ticked" if marked else ""

    @staticmethod
    def _line(row: tuple[QueueItem, bool], width: int) -> Content:
        item, is_marked = row
        title = (_tick(True) if is_marked else Content("")) + one_line(item.title)
        return spread(title, problem_mark(True) if item.is_broken else Content(""), width)


@dataclass(frozen=True)
class DraftRow:
    """A paragraph, so that the cursor can scroll through a card taller than the pane."""

    content: Content
    card: Card | None = None


class Draft(Pane[DraftRow]):
    HELP = (
        "The draft, as the cards it will make. A merge takes the ticked cards and leaves the rest."
    )

    def __init__(self) -> None:
        super().__init__("Draft", lambda row, width: _lines(row.content, width), tall=True)

    def show_draft(self, item: QueueItem | None, picks: Picks | None, cursor: int | None) -> None:
        self.border_title = Content(one_line(item.title) if item else "Draft")
        review = picks.review if picks else None
        self.border_subtitle = counted(len(review.cards), "card") if review else ""
        self.show(list(_draft_rows(picks.review, picks.left_out)) if picks else [], cursor)


def _lines(content: Content, width: int) -> Content:
    return Content("\n").join(content.wrap(max(width, 2)))


def _draft_rows(review: Review, left_out: Collection[str]) -> Iterator[DraftRow]:
    for warning in review.warnings:
        yield DraftRow(Content.styled(f"! {one_line(warning)}", "$text-warning"))
    for problem in review.problems:
        yield DraftRow(problem_text(problem) + " " + muted(f"line {problem.line}"))
    names = ("source.name", "source.kind", "source.url", "source.retrieved")
    if source := " · ".join(filter(None, (text_at(review.fields, name) for name in names))):
        yield DraftRow(muted(source))
    room = _MOST_DRAFT_LETTERS
    for card in review.cards[:_MOST_CARDS]:
        is_taken = card.chunk_id not in left_out
        yield DraftRow(_tick(is_taken) + Content.styled(one_line(card.title), "bold"), card)
        text = printable(card.text[:room].replace("**", "")).expandtabs(4)
        for paragraph in (text + "…" * (0 < room < len(card.text))).split("\n\n") if room else ():
            yield DraftRow(Content.styled(_unwrapped(paragraph), "" if is_taken else "dim"), card)
        room = max(room - len(card.text), 0)
    if len(review.cards) > _MOST_CARDS:
        yield DraftRow(muted(f"and {len(review.cards) - _MOST_CARDS:,} more; e opens the file"))


def _unwrapped(paragraph: str) -> str:
    """Lines that were only wrapped in the file are joined, to be wrapped again for the pane."""
    lines = paragraph.strip("\n").split("\n")
    is_prose = all(len(line) > 60 and line[0] not in "|-* " for line in lines[:-1])
    return (" " if is_prose else "\n").join(lines)


class Suggested(Pane[tuple[Suggestion, bool]]):
    HELP = "Where an approval files the item, and the fields it sets, each with its reason."

    def __init__(self) -> None:
        super().__init__("Suggested", self._line, tall=True)

    def show_picks(self, picks: Picks | None, cursor: int | None) -> None:
        rows = []
        if picks and picks.review.cards:
            folders = list(picks.review.folders)
            if picks.destination not in (each.value for each in folders):
                reason = "your choice" if picks.folder else "nothing filed is like it; t picks one"
                folders.insert(0, Suggestion(FOLDER, picks.destination, reason))
            rows = [(each, picks.is_ticked(each)) for each in (*folders, *picks.review.suggestions)]
            # The order follows the review and not the ticks, so that a row stays under the cursor.
            usual = {folders[0], *picks.review.accepted}
            rows.sort(key=lambda row: row[0] not in usual)
        self.show(rows, cursor)

    @staticmethod
    def _line(row: tuple[Suggestion, bool], width: int) -> Content:
        each, is_ticked = row
        name = each.field.rpartition(".")[2].removeprefix("effective_")
        value = "top of the tree" if (each.field, each.value) == (FOLDER, ".") else each.value
        head = Content.assemble(
            _tick(is_ticked), muted(name), " ", (one_line(value), "bold" if is_ticked else "")
        )
        column = min(max(width // 2 - 2, 22), 32)
        head = head.pad_right(max(column - head.cell_length, 2))
        if width < 60:
            return head + muted(each.support)
        reasons = wrapped(muted(each.support), width - head.cell_length, 2)
        return head + Content("\n" + " " * head.cell_length).join(reasons)


class Nearest(Pane[Match]):
    HELP = (
        "The filed documents most like the draft; ≠ counts statements that disagree with it. "
        "Merge and replace act on the one under the cursor."
    )

    def __init__(self) -> None:
        super().__init__("Nearest", self._line)

    def show_matches(self, picks: Picks | None) -> None:
        matches = picks.review.matches if picks else ()
        self.show(matches, matches.index(picks.match) if picks and picks.match else 0)

    @staticmethod
    def _line(match: Match, width: int) -> Content:
        count = len(match.conflicts)
        left = Content.assemble(muted(f"{match.similarity:.2f}"), " ", one_line(match.title))
        left += Content("  ") + muted(match.folder) if width > 50 else Content("")
        return spread(
            left, Content.styled(f"≠{count}" if count else "", "bold $text-warning"), width
        )
