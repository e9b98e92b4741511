"""Carries out decisions one after another, while the curator is already on the next item."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from kbtui.model.changes import ChangeSet
from kbtui.model.terminal import counted
from kbtui.model.triage import Approve, Decision, Merge
from kbtui.tui.dialogs.choice import Choice, Option
from kbtui.tui.widgets.diff import UnifiedDiff

if TYPE_CHECKING:
    from kbtui.tui.app import KbApp

_OWN_UNDOS = tuple(f"undo {verb} " for verb in ("approve", "merge", "reject", "ingest"))
_MOST_REFUSALS_SHOWN = 3


@dataclass(frozen=True)
class Outcome:
    """`left` are the keys that have gone from the inbox, and `back_to` one to show again."""

    said: str = ""
    left: frozenset[str] = frozenset()
    back_to: str | None = None


class Deciding:
    def __init__(self, app: "KbApp", finished: Callable[[Outcome], object]) -> None:
        self._app = app
        self._finished = finished
        self._job = app.jobs.new()
        #: No decisions at all stands for an undo.
        self._turns: deque[Sequence[Decision]] = deque()

    @property
    def pending(self) -> set[str]:
        """The keys that are about to leave the inbox."""
        decisions = (each for turn in self._turns for each in turn)
        return {each.key for each in decisions if not (isinstance(each, Merge) and each.cards)}

    def decide(self, decisions: Sequence[Decision]) -> None:
        touched = {
            getattr(d, name, None) for d in decisions for name in ("key", "into", "replaces")
        }
        if unsaved := [path for path in self._app.workspace.dirty if path in touched]:
            self._app.notify(
                f"Save or discard your edits to {unsaved[0]} first.", severity="warning"
            )
        elif decisions:
            self._add(decisions)

    def undo(self) -> None:
        self._add(())

    def _add(self, turn: Sequence[Decision]) -> None:
        self._turns.append(turn)
        if not self._job.is_busy:
            self._plan()

    def _plan(self) -> None:
        base, turn = self._app.base, self._turns[0]

        def plan() -> ChangeSet | str:
            # Whatever goes wrong, the turn must end, or its items would stay hidden.
            try:
                return base.inbox.decide(turn) if turn else base.edits.undo()
            except Exception as error:
                return str(error)

        self._job.run(lambda _: plan(), self._planned)

    def _planned(self, changes: ChangeSet | str) -> None:
        turn = self._turns.popleft()
        if isinstance(changes, str):
            self._app.notify(changes, title="Nothing was changed", severity="error")
            outcome = Outcome(back_to=turn[0].key if turn else None)
        else:
            self._tell_refusals(changes)
            outcome = self._carry_out(turn, changes) if turn else self._take_back(changes)
        if self._turns:
            self._plan()
        self._finished(outcome)

    def _carry_out(self, turn: Sequence[Decision], changes: ChangeSet) -> Outcome:
        if not (changes.changes and self._app.apply(changes)):
            return Outcome(back_to=turn[0].key)
        left = frozenset(
            c.moved_from or c.path for c in changes.changes if c.moved_from or not c.after
        )
        first, in_tree = turn[0], self._app.base.layout.tree_path_of
        if isinstance(first, Merge):
            said = f"merged into {in_tree(first.into)}"
        elif isinstance(first, Approve):
            what = in_tree(changes.paths[0]) if len(turn) == 1 else counted(len(left), "item")
            said = f"filed {what}"
        else:
            said = f"rejected {counted(len(left), 'item')}"
        return Outcome(f"{said} · u undoes", left, next((r.path for r in changes.refused), None))

    def _take_back(self, changes: ChangeSet) -> Outcome:
        if not changes.undoes:
            return Outcome("" if changes.refused else "nothing to undo")
        if changes.label.startswith(_OWN_UNDOS):
            if not self._app.apply(changes):
                return Outcome()
            moved_back = (c.path for c in changes.changes if c.moved_from or c.before is None)
            return Outcome(f"undid the {changes.label.split()[1]}", back_to=next(moved_back, None))
        message = (
            f"The latest change was not made in the inbox: {changes.label.removeprefix('undo ')}"
        )
        question = Choice(
            "Undo", message, [Option("y", "Undo it", "y")], UnifiedDiff(changes.diff())
        )

        def answered(answer: str | None) -> None:
            if answer:
                self._app.apply(changes)

        self._app.push_screen(question, answered)
        return Outcome()

    def _tell_refusals(self, changes: ChangeSet) -> None:
        lines = [f"{each.path.rpartition('/')[2]}: {each.message}" for each in changes.refused]
        more = len(lines) - _MOST_REFUSALS_SHOWN
        if lines:
            shown = [*lines[:_MOST_REFUSALS_SHOWN], *([f"and {more} more"] if more > 0 else [])]
            self._app.notify("\n".join(shown), title="Not done", severity="error")
