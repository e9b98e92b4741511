"""The bottom line, with the keys that work now."""

from textual.app import App
from textual.binding import ActiveBinding
from textual.content import Content
from textual.widget import Widget


class KeyBar(Widget):
    """Textual's own footer remounts its keys, and so lays out the screen, whenever focus moves."""

    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self.auto_links = False

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.refresh())

    def render(self) -> Content:
        """The app's keys stay at the right; of the others, as many as fit."""
        shown: dict[str, ActiveBinding] = {}
        for active in self.screen.active_bindings.values():
            if active.binding.show and active.enabled:
                shown.setdefault(active.binding.action, active)
        gap = Content("  " if self.size.width >= 110 else " ")
        general = [each for each in shown.values() if isinstance(each.node, App)]
        right = gap.join(map(self._label, sorted(general, key=lambda each: each.binding.action)))
        left = Content()
        for each in (each for each in shown.values() if each not in general):
            longer = left + self._label(each) + gap
            if longer.cell_length + right.cell_length > self.size.width:
                break
            left = longer
        return left.truncate(max(self.size.width - right.cell_length, 0), pad=True) + right

    def _label(self, active: ActiveBinding) -> Content:
        binding = active.binding
        key = (self.app.get_key_display(binding), "bold $primary")
        label = Content.assemble(key, (f" {binding.description}", "$foreground-muted"))
        return label.stylize(f"@click=app.simulate_key({binding.key!r})")
