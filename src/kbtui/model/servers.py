"""What is said of the servers that a base names."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Endpoint:
    """An address in the settings. `receives` says what would be sent there."""

    setting: str
    url: str
    receives: str
    is_trusted: bool


@dataclass(frozen=True)
class Publication:
    """What became of one shared index. `message` is the whole of it, in words for the user.

    `withheld` means that this checkout is not one that may publish, and `failed` that the server
    could not be used.
    """

    server: str
    outcome: Literal["published", "current", "withheld", "failed"]
    message: str
    written: int = 0
    removed: int = 0
