"""Every action of the view on show, by name."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from textual.content import Content

from kbtui.tui.commands import screen_commands
from kbtui.tui.dialogs.picker import Picker
from kbtui.tui.widgets.rows import spread

if TYPE_CHECKING:
    from kbtui.tui.app import KbApp


class _Action(NamedTuple):
    title: str
    run: Callable[[], object]
    keys: str = ""


async def show_palette(app: "KbApp") -> None:
    bound = (each for each in screen_commands(app.screen) if each.binding.id != "commands")
    actions = [
        *(_Action(each.title, each.run, each.keys) for each in bound),
        _Action("Update the index, and try the model again", app.indexing.retry),
        _Action("Switch between light and dark", app.action_toggle_dark),
        *(
            _Action(f"Theme: {name}", partial(setattr, app, "theme", name))
            for name in sorted(app.available_themes)
        ),
    ]

    def run(chosen: _Action | None) -> None:
        if chosen:
            app.call_later(chosen.run)

    await app.push_screen(Picker("Commands", actions, lambda each: each.title, _action_line), run)


def _action_line(action: _Action, width: int) -> Content:
    return spread(Content(action.title), Content.styled(action.keys, "bold $primary"), width)
