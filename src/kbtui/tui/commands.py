"""Lists what can be done: for the command palette, for help, and for checking remapped keys."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from textual.binding import Binding
from textual.dom import DOMNode
from textual.screen import Screen
from textual.widget import Widget


@dataclass(frozen=True)
class Command:
    owner: DOMNode
    binding: Binding
    keys: str

    @property
    def title(self) -> str:
        return self.binding.tooltip or self.binding.description

    async def run(self) -> None:
        await self.owner.app.run_action(self.binding.action, self.owner)


def commands_of(node: DOMNode, keymap: dict[str, str]) -> Iterator[Command]:
    """A node's bindings that have an id. Those are the ones that can be remapped."""
    for kind in reversed(type(node).__mro__):
        for binding in vars(kind).get("BINDINGS", ()):
            if isinstance(binding, Binding) and binding.id:
                keys = keymap.get(binding.id, binding.key).split(",")
                shown = (node.app.get_key_display(Binding(key.strip(), "")) for key in keys)
                yield Command(node, binding, " ".join(shown))


def screen_commands(screen: Screen[Any]) -> list[Command]:
    keymap = getattr(screen.app, "user_keys", {})
    nodes = (screen, *screen.query(Widget), screen.app)
    found = {each.binding.id: each for node in nodes for each in commands_of(node, keymap)}
    return list(found.values())
