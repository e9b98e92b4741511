import re

from click.shell_completion import BashComplete

from kbtui.cli.main import build
from scripts.reference import every_command, pages


def test_the_reference_pages_say_what_the_code_does():
    for page, text in pages().items():
        assert page.read_text("utf-8") == text, "run `make docs`"


def test_every_option_key_and_setting_is_explained():
    rows = (row for text in pages().values() for row in re.findall(r"^\| `.*", text, re.M))
    assert [row for row in rows if row.endswith("|  |")] == []


def test_every_command_has_a_whole_short_help_and_an_example():
    commands = {name: each for name, each in every_command() if " " not in name}
    assert [name for name, each in commands.items() if "..." in each.get_short_help_str(62)] == []
    assert [name for name, each in commands.items() if "kbtui " not in (each.epilog or "")] == []


def test_the_shell_completes_commands_and_options():

    completer = BashComplete(build(lambda *_: 0), {}, "kbtui", "_KBTUI_COMPLETE")
    offered = [completer.get_completions(*typed) for typed in (([], "reb"), (["query"], "--wh"))]
    assert [[item.value for item in each] for each in offered] == [["rebuild"], ["--why-not"]]
