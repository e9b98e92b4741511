"""Small things that the app remembers between runs. Losing them is no harm."""

import json
from contextlib import suppress
from pathlib import Path

from platformdirs import user_config_path

from kbtui.config.layout import Layout

_SEARCHES = "history/searches.json"
_KEPT_SEARCHES = 200


def last_theme() -> str | None:
    return next(iter(_read(_theme_file())), None)


def remember_theme(name: str) -> None:
    _write(_theme_file(), [name])


def past_searches(layout: Layout) -> list[str]:
    """The newest first."""
    return _read(layout.state_folder / _SEARCHES)


def remember_search(layout: Layout, text: str) -> None:
    searches = list(dict.fromkeys([text, *past_searches(layout)]))
    _write(layout.state_folder / _SEARCHES, searches[:_KEPT_SEARCHES])


def _theme_file() -> Path:
    return user_config_path("kbtui") / "theme.json"


def _read(file: Path) -> list[str]:
    try:
        return [item for item in json.loads(file.read_bytes()) if isinstance(item, str)]
    except (OSError, ValueError, TypeError):
        return []


def _write(file: Path, items: list[str]) -> None:
    with suppress(OSError):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(items))
