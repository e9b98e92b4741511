from typing import ClassVar

from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.screen import Screen
from textual.widget import Widget
from textual.widgets import Static

from kbtui.tui.commands import commands_of
from kbtui.tui.dialogs.base import Dialog

_KEY_COLUMN = 11


class Help(Dialog[None]):
    """The `HELP` text of the nearest pane that has one, then the keys from there outwards."""

    AUTO_FOCUS = "VerticalScroll"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("f1,q", "answer(None)", show=False)]

    def __init__(self, focused: Widget, keymap: dict[str, str]) -> None:
        super().__init__("Help", "↑↓ scroll · esc close", large=True)
        nodes = focused.ancestors_with_self
        helps = (node.HELP for node in nodes if isinstance(node, Widget) and node.HELP)
        self._lines = [Content(next(helps, "")), Content("")]
        groups: dict[str, list[Content]] = {}
        for node in nodes:
            place = "This view" if isinstance(node, Screen) else "This pane"
            groups.setdefault("Everywhere" if isinstance(node, App) else place, []).extend(
                Content.assemble((each.keys.ljust(_KEY_COLUMN), "bold $primary"), " ", each.title)
                for each in commands_of(node, keymap)
            )
        for title, lines in groups.items():
            self._lines += [Content.styled(title, "bold"), *lines, Content("")] if lines else []

    def compose_body(self) -> ComposeResult:
        with VerticalScroll():
            yield Static(Content("\n").join(self._lines))
