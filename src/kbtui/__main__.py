"""Picks a front end, and only then imports it."""

import sys
from pathlib import Path


def _open_app(root: Path | None, document: str | None) -> int:
    from kbtui.tui import pause_collecting

    pause_collecting()
    from kbtui.tui.launch import launch

    return launch(root, document)


def main() -> None:
    from kbtui.cli.main import run

    sys.exit(run(sys.argv[1:], _open_app))


if __name__ == "__main__":
    main()
