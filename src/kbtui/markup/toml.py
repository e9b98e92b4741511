"""Reads TOML frontmatter as the text that was typed."""

import re
from collections.abc import Mapping
from typing import Any

import tomlkit
from tomlkit.exceptions import ParseError, TOMLKitError

from kbtui.model.errors import MarkupError
from kbtui.model.fields import FieldPath, Located, Value

_KEY_PART = r"""[\w-]++|"[^"\n]*+"|'[^'\n]*+'"""
_DOTTED = rf"(?:{_KEY_PART})(?:[ \t]*+\.[ \t]*+(?:{_KEY_PART}))*+"
# Strings and comments are matched only so that what looks like a key inside them is passed over.
_STATEMENT = re.compile(
    rf"^[ \t]*+(?:(?P<open>\[\[?)[ \t]*+(?P<table>{_DOTTED})[ \t]*+\]\]?[ \t]*+(?=#|$)"
    rf"|(?P<key>{_DOTTED})[ \t]*+=)"
    r"""|\"{3}(?s:\\.|.)*?\"{3,5}|'{3}(?s:.)*?'{3,5}|"(?:\\.|[^"\n])*+"|'[^'\n]*+'|#.*""",
    re.MULTILINE,
)


def read_toml(text: str) -> Located:
    """Raises MarkupError. Keys inside inline tables and list items have their parent's line."""
    text = re.sub(r"\r\n?", "\n", text)
    return Located(_value(_parse(text)) or None, _key_lines(text))


def _parse(text: str) -> tomlkit.TOMLDocument:
    try:
        document = tomlkit.parse(text)
        document.unwrap()  # Tables given in several parts are checked only when joined.
    except RecursionError:
        raise MarkupError(1, "toml-depth-limit", "The TOML is nested too deeply.") from None
    except TOMLKitError as error:
        raise _explain(error, text) from None
    return document


def _explain(error: TOMLKitError, text: str) -> MarkupError:
    import tomllib

    line = error.line if isinstance(error, ParseError) else 1
    cause = re.sub(r" at line \d+ col \d+$", "", str(error))
    try:
        tomllib.loads(text)
    except RecursionError:
        pass
    except ValueError as second_opinion:
        # tomlkit reports a repeated key late, and counts U+2028 as a line.
        if found := re.search(r"\(at line (\d+)", str(second_opinion)):
            line = int(found[1])
    line = max(1, min(line, text.rstrip("\n").count("\n") + 1))
    cause = "".join(char for char in cause[:200] if char.isprintable()).rstrip(".")
    return MarkupError(
        line,
        "toml-syntax",
        f'This is not valid TOML ({cause}). Write each field once, as key = "value".',
    )


def _value(item: Any) -> Value:
    if isinstance(item, Mapping):
        return {str(key): _value(value) for key, value in item.items()}
    if isinstance(item, list):
        return [_value(value) for value in item]
    if isinstance(item, str):
        return str(item)
    return str(tomlkit.item(item).as_string())


def _key_lines(text: str) -> dict[FieldPath, int]:
    lines: dict[FieldPath, int] = {}
    latest: dict[FieldPath, int] = {}  # The position of the newest [[table]] of each name.
    table: FieldPath = ()
    line, counted = 1, 0
    for found in _STATEMENT.finditer(text):
        if not (found["table"] or found["key"]):
            continue
        line += text.count("\n", counted, found.start())
        counted = found.start()
        path = table if found["key"] else ()
        for part in re.findall(_KEY_PART, found["table"] or found["key"]):
            if path in latest:
                path = (*path, latest[path])
            path = (*path, part[1:-1] if part[0] in "\"'" else part)
            lines.setdefault(path, line)
        if found["open"] == "[[":
            latest[path] = latest.get(path, -1) + 1
            path = (*path, latest[path])
            lines[path] = line
        if found["table"]:
            table = path
    return lines
