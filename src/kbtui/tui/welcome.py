"""What the app shows where there is no base."""

from pathlib import Path

from textual.app import App

from kbtui.tui import preferences
from kbtui.tui.dialogs.choice import Choice, Option
from kbtui.tui.themes import DARK, LIGHT


class Welcome(App[str | None]):
    """Returns `open`, `create` or `sample`."""

    TITLE = "kbtui"
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        last = preferences.last_theme()
        self.theme = last if last and last in self.available_themes else DARK.name

    def on_mount(self) -> None:
        options = (
            Option("o", "Open this folder's Markdown files as they are", "open"),
            Option("c", "Create an empty base here", "create"),
            Option("s", "Create a base here with the sample documents", "sample"),
        )
        message = f"There is no knowledge base at or above {self._folder}."
        self.push_screen(Choice("Welcome to kbtui", message, options), self.exit)
