from tests.builders import document, write_files
from tests.tui.driving import running

CASES = "eval/test_queries.yaml"


async def test_a_miss_comes_first_and_is_a_key_from_its_why_not(kitchen):
    async with running(kitchen) as user:
        await user.press("f8")
        assert "1 of 2 pass" in user.screen
        assert "missed oven-care" in user.screen
        await user.press("enter")
        assert "Explain: how long does sauerkraut" in user.screen
        assert "oven-care is at rank" in user.screen
        await user.press("escape")
        await user.press("o")
        assert "Scrub the oven" in user.screen


async def test_runs_again_when_documents_or_cases_change(kitchen, root):
    async with running(kitchen) as user:
        await user.press("f8")
        body = "## Crock\n\nSauerkraut ferments in a crock for a month.\n"
        write_files(root, {"knowledge/tools/oven.md": document("oven-care", body)})
        await user.sees("2 of 2 pass")
        await user.press("f5")
        write_files(root, {CASES: "- {query: who painted Guernica, must_decline: true}"})
        await user.press("f8")
        assert "declined 1.000" in user.screen


async def test_says_what_to_do_with_a_broken_or_missing_file(kitchen, root):
    write_files(root, {CASES: "- query: bread\n  k: many\n"})
    async with running(kitchen) as user:
        await user.press("f8")
        assert f"{CASES}:2: k must be" in user.screen
        (root / CASES).unlink()
        await user.press("r", "enter", "o")
        assert "no test queries yet" in user.screen


def test_picture(kitchen, picture):
    assert picture(kitchen, lambda user: user.press("f8"))
