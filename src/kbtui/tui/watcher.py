"""Notices changes that other tools make to the documents."""

import threading
from collections.abc import Callable
from pathlib import Path

# File events can be lost: behind a symbolic link, on a network drive, past the system's limit.
_LOOK_ANYWAY_MS = 5000
_POLL_SECONDS = 1


class Watcher:
    def __init__(self, folder: Path, on_change: Callable[[], object]) -> None:
        self._folder = folder
        self._on_change = on_change
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if self._thread.is_alive():
            self._thread.join(1)

    def _watch(self) -> None:
        while not self._stopping.is_set():
            try:
                self._follow_events()
            except (OSError, RuntimeError):
                self._stopping.wait(_POLL_SECONDS)
            self._on_change()

    def _follow_events(self) -> None:
        """Returns when the folder itself is replaced, as a checkout of another branch may do."""
        from watchfiles import watch

        inode = self._folder.stat().st_ino
        for _ in watch(
            self._folder,
            watch_filter=lambda _, path: self._matters(Path(path)),
            debounce=400,
            stop_event=self._stopping,
            rust_timeout=_LOOK_ANYWAY_MS,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        ):
            self._on_change()
            if self._folder.stat().st_ino != inode:
                return

    def _matters(self, file: Path) -> bool:
        parts = file.parts[len(self._folder.parts) :]
        return file.name.endswith("ignore") or not any(part.startswith(".") for part in parts)
