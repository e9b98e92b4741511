"""Loads readers and extractors from entry points. The built-in ones arrive the same way."""

from collections.abc import Collection
from importlib.metadata import entry_points
from typing import Any

from kbtui.ports.ingest import Extractor, Plugins, Reader

READERS = "kbtui.readers"
EXTRACTORS = "kbtui.extractors"


def load_plugins(disabled: Collection[str] = ()) -> Plugins:
    faults: list[str] = []
    readers = _load(READERS, Reader, disabled, faults)
    extractors = _load(EXTRACTORS, Extractor, disabled, faults)
    in_turn = sorted(extractors.items(), key=lambda pair: bool(getattr(pair[1], "late", False)))
    return Plugins(readers, dict(in_turn), tuple(faults))


def _load(group: str, port: type, disabled: Collection[str], faults: list[str]) -> dict[str, Any]:
    """Other packages come first, so that theirs can take over a built-in's name or suffix."""
    loaded: dict[str, Any] = {}
    points = sorted(entry_points(group=group), key=lambda p: (p.value.startswith("kbtui."), p.name))
    for point in points:
        if point.name in disabled or point.name in loaded:
            continue
        try:
            plugin = point.load()()
            if not isinstance(plugin, port):
                raise TypeError(f"it lacks what every {port.__name__} must have")
        except (Exception, SystemExit) as error:
            cause = f"{type(error).__name__}: {error}"
            faults.append(f"plug-in '{point.name}' ({point.value}) did not load: {cause}")
        else:
            loaded[point.name] = plugin
    return loaded
