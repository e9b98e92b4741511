"""Triage: the queue, the item in hand, and a key for each decision."""

from pathlib import Path
from typing import ClassVar

from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container

from kbtui.model.candidates import candidate_id_in
from kbtui.model.documents import INBOX
from kbtui.model.triage import Approve, Decision, QueueItem
from kbtui.tui.inbox.choosing import Choosing
from kbtui.tui.inbox.comparison import Comparison
from kbtui.tui.inbox.deciding import Deciding, Outcome
from kbtui.tui.inbox.ingesting import Ingesting
from kbtui.tui.inbox.panes import Draft, Nearest, Queue, Suggested
from kbtui.tui.inbox.picks import Picks
from kbtui.tui.inbox.reviewing import Reviewing
from kbtui.tui.inbox.rewording import reword
from kbtui.tui.views import View
from kbtui.tui.widgets.rows import Rows

# Other processes add candidates, and no file in the tree tells of it.
_JOURNAL_SECONDS = 3


def _key(key: str, action: str, tooltip: str, label: str = "") -> Binding:
    name = action.replace("(True)", "_any")
    return Binding(
        key, action, label or tooltip, show=bool(label), id=f"inbox_{name}", tooltip=tooltip
    )


class InboxView(View):
    CSS_PATH = "inbox.tcss"
    AUTO_FOCUS = "Queue"
    BINDINGS: ClassVar[list[BindingType]] = [
        _key("a", "approve", "Approve: file it as suggested", "Approve"),
        _key("t", "approve_to", "Approve into a folder that you name"),
        _key("m", "merge", "Merge the ticked cards into the chosen near document"),
        _key("M", "merge(True)", "Merge into any document"),
        _key("p", "replace", "Approve in place of the chosen near document"),
        _key("P", "replace(True)", "Approve in place of any document"),
        _key("r", "reject", "Reject, with a reason", "Reject"),
        _key("s", "skip", "Skip to the next item", "Skip"),
        _key("e", "edit", "Edit the draft, or reword the candidate", "Edit"),
        _key("u", "undo", "Undo the last decision", "Undo"),
        _key("i", "ingest", "Ingest text, files or URLs", "Ingest"),
        _key("n", "next_match", "Compare with the next near document"),
        _key("o", "open_match", "Open the chosen near document"),
        _key("A", "tick_all", "Tick every item, or none"),
        _key("S", "sort", "Sort candidates by the next part of their quality"),
        _key("z", "zoom", "Fill the screen with this pane, or go back"),
        _key("escape", "stop", "Stop an ingest, and untick all items"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.queue, self.draft, self.suggested = Queue(), Draft(), Suggested()
        self.nearest, self.comparison = Nearest(), Comparison()
        self._waiting: list[QueueItem] = []
        self._unconverted: list[Path] = []
        self._marked: set[str] = set()
        #: Candidates that have left for good, though the last reading of the journal may have them.
        self._decided: set[str] = set()
        self._back_to: str | None = None
        self._shown: str | None = None
        self._last_folder = "."
        app = self.kb_app
        self._listing = app.jobs.new()
        self._reviewing = Reviewing(self.base, app.jobs.new(), self._review_arrived)
        self._deciding = Deciding(app, self._finished)
        self._ingesting = Ingesting(app, self._tell, self._finished)

    def compose_panes(self) -> ComposeResult:
        panes = (self.queue, self.draft, self.suggested, self.nearest, self.comparison)
        yield Container(*panes, id="triage")

    def on_mount(self) -> None:
        self.kb_app.indexing.changed.subscribe(self, lambda _: self._list())
        self.kb_app.candidates.changed.subscribe(self, lambda _: self._list())
        self.set_interval(_JOURNAL_SECONDS, self._read_candidates)

    def on_screen_resume(self) -> None:
        self._list()
        self._read_candidates()

    def _read_candidates(self) -> None:
        if self.is_current and not self._deciding.pending:
            self.kb_app.candidates.read()

    @property
    def item(self) -> QueueItem | None:
        return self.queue.current[0] if self.queue.current else None

    @property
    def picks(self) -> Picks | None:
        return self._reviewing.picks.get(self.item.key) if self.item else None

    def _list(self) -> None:
        inbox = self.base.inbox
        if self.kb_app.current_mode == INBOX:
            self._listing.run(lambda _: (inbox.queue(), inbox.unconverted()), self._listed)

    def _listed(self, found: tuple[list[QueueItem], list[Path]]) -> None:
        documents, self._unconverted = found
        learned = map(QueueItem.of, self.kb_app.candidates.items)
        self._waiting = [*documents, *(each for each in learned if each.key not in self._decided)]
        self._reviewing.outdate({item.key for item in self._waiting})
        self._show_queue()

    def _show_queue(self) -> None:
        """The cursor stays on its item, or goes on to the next that is still there."""
        pending = self._deciding.pending
        items = [item for item in self._waiting if item.key not in pending]
        places = {item.key: place for place, item in enumerate(items)}
        wanted = (self._back_to, *(item.key for item, _ in self.queue.items[self.queue.cursor :]))
        otherwise = len(items) - 1 if self.item else 0
        cursor = next((places[key] for key in wanted if key in places), otherwise)
        self._back_to = None if self._back_to in places else self._back_to
        self._marked &= places.keys()
        self.queue.show_queue(items, self._marked, cursor, len(self._unconverted))
        self._show_item()

    @on(Rows.Highlighted, "Queue")
    def _show_item(self) -> None:
        item, picks = self.item, self.picks
        key = item.key if item and picks else None
        cursor, self._shown = None if key == self._shown else 0, key
        self.draft.empty = "Reading…" if item else ""
        self.nearest.empty = "No filed document is like it." if picks else ""
        self.comparison.empty = "M merges it into a document that you pick." if picks else ""
        self.draft.show_draft(item, picks, cursor)
        self.suggested.show_picks(picks, cursor)
        self.nearest.show_matches(picks)
        self.comparison.show_match(picks.match if picks else None)
        ahead = self.queue.items[self.queue.cursor : self.queue.cursor + 3]
        self._reviewing.want([item for item, _ in ahead])

    def _review_arrived(self, key: str) -> None:
        if self.item and key == self.item.key:
            self._show_item()

    @on(Rows.Chosen)
    @on(Rows.Highlighted, "Nearest")
    def _ticked(self, message: Rows.Event) -> None:
        picks, row = self.picks, message.item
        if picks and message.rows is self.draft and row.card:
            picks.left_out ^= {row.card.chunk_id}
        elif picks and message.rows is self.suggested:
            picks.toggle(row[0], self.base.schema)
        elif picks and message.rows is self.nearest:
            picks.match_path = row.path
        self._show_item()

    @on(Queue.Ticked)
    def _marked_item(self) -> None:
        self._marked ^= {self.item.key} if self.item else set()
        self.queue.move_to(self.queue.cursor + 1)
        self._show_queue()

    def on_paste(self, event: events.Paste) -> None:
        self._ingesting.ask(pasted=event.text)

    def _choosing(self) -> Choosing:
        """The ticked items, else the one in hand, as they are at this moment."""
        ticked = [item.key for item, is_marked in self.queue.items if is_marked]
        keys = ticked or ([self.item.key] if self.item else [])
        picks = dict(self._reviewing.picks)
        return Choosing(self.kb_app, keys, picks, self.picks, self._decide, self._last_folder)

    def _decide(self, decisions: list[Decision]) -> None:
        folders = (each.folder for each in decisions if isinstance(each, Approve) and each.folder)
        self._last_folder = next(folders, self._last_folder)
        self._deciding.decide(decisions)
        if len(decisions) > 1 and self._deciding.pending:
            self._tell(f"deciding on {len(decisions):,} items…")
        self._show_queue()

    def _finished(self, outcome: Outcome) -> None:
        self._waiting = [item for item in self._waiting if item.key not in outcome.left]
        self._decided |= set(filter(candidate_id_in, outcome.left))
        self._back_to = outcome.back_to
        self._tell(outcome.said)
        self._show_queue()
        self._list()

    def _tell(self, status: str) -> None:
        self.comparison.label(subtitle=status, style="$text-success")

    def action_approve(self) -> None:
        self._choosing().approve()

    def action_approve_to(self) -> None:
        self._choosing().approve_to()

    def action_merge(self, anywhere: bool = False) -> None:
        self._choosing().merge(anywhere)

    def action_replace(self, anywhere: bool = False) -> None:
        self._choosing().replace(anywhere)

    def action_reject(self) -> None:
        self._choosing().reject()

    def action_skip(self) -> None:
        self.queue.move_to((self.queue.cursor + 1) % max(len(self.queue.items), 1))
        self._show_item()

    async def action_edit(self) -> None:
        row, picks = self.draft.current, self.picks
        problems = picks.review.problems if picks else ()
        line = row.card.text_line if row and row.card else problems[0].line if problems else None
        key = self.item.key if self.item else ""
        if candidate := next((c for c in self.kb_app.candidates.items if c.key == key), None):
            reword(self.kb_app, candidate)
        elif key and not candidate_id_in(key):
            await self.kb_app.open_document(key, line)

    def action_undo(self) -> None:
        self._deciding.undo()

    def action_ingest(self) -> None:
        self._ingesting.ask(waiting="\n".join(map(str, self._unconverted)))

    def action_next_match(self) -> None:
        if (picks := self.picks) and (matches := picks.review.matches):
            picks.match_path = matches[(self.nearest.cursor + 1) % len(matches)].path
            self._show_item()

    async def action_open_match(self) -> None:
        if self.picks and (match := self.picks.match):
            await self.kb_app.open_document(match.path, match.pairs[0].theirs.line_start)

    def action_tick_all(self) -> None:
        self._marked = set() if self._marked else {item.key for item, _ in self.queue.items}
        self._show_queue()

    def action_sort(self) -> None:
        self.kb_app.candidates.sort_by_next()
        self._tell(f"candidates are sorted by {self.kb_app.candidates.order}")

    def action_stop(self) -> None:
        self._ingesting.cancel()
        self._marked = set()
        self._show_queue()
