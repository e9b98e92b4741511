"""The pickers that jump to a place in the base."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from textual.content import Content

from kbtui.config.layout import Layout
from kbtui.model.documents import FileSummary
from kbtui.model.problems import Problem
from kbtui.model.terminal import counted, one_line
from kbtui.tui.dialogs.picker import Picker
from kbtui.tui.widgets.labels import muted, problem_text, status_tag
from kbtui.tui.widgets.rows import spread

if TYPE_CHECKING:
    from kbtui.tui.library.view import LibraryView


async def jump_to_document(view: "LibraryView") -> None:
    picker = _document_picker(view.kb_app.indexing.files, view.base.layout)
    if file := await view.app.push_screen_wait(picker):
        view.open_document(file.path, file.skipped.line if file.skipped else None)


async def jump_to_problem(view: "LibraryView") -> None:
    problems = await view.kb_app.jobs.wait_for(view.base.index.problems)
    if problem := await view.app.push_screen_wait(_problem_picker(problems, view.base.layout)):
        view.open_document(problem.path, problem.line, problem.field)


def _document_picker(files: Sequence[FileSummary], layout: Layout) -> Picker[FileSummary]:
    def draw(file: FileSummary, width: int) -> Content:
        title = Content.assemble(status_tag(file.status), " ", one_line(file.title))
        return spread(title, muted(_end_of(layout.tree_path_of(file.path), width * 2 // 5)), width)

    def name(file: FileSummary) -> str:
        return f"{file.title} {layout.tree_path_of(file.path)} {file.kb_id or ''}"

    return Picker(
        "Open a document", files, name, draw, "Nothing matches. ctrl+n starts a document."
    )


def _problem_picker(problems: Sequence[Problem], layout: Layout) -> Picker[Problem]:
    def draw(problem: Problem, width: int) -> Content:
        room = min(width // 3, 44)
        place = _end_of(f"{layout.tree_path_of(problem.path)}:{problem.line}", room)
        return Content.assemble(muted(place).truncate(room, pad=True), " ", problem_text(problem))

    def name(problem: Problem) -> str:
        return f"{problem} {problem.severity} {problem.code}"

    errors_first = sorted(problems, key=lambda problem: not problem.is_error)
    empty = "Nothing matches." if problems else "No problems. esc goes back."
    return Picker(
        f"{counted(len(problems), 'problem')} in saved files", errors_first, name, draw, empty, str
    )


def _end_of(text: str, room: int) -> str:
    return text if len(text) <= room else "…" + text[len(text) - room + 1 :]
