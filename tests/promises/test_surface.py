"""Lines are only ever added to `promised.txt`, by running this with PROMISE=1."""

import os
from pathlib import Path

from tests.promises import surface

PROMISED = Path(__file__).with_name("promised.txt")


def test_all_that_was_promised_is_still_there(sample, root, cli):
    promised = set(PROMISED.read_text().splitlines())
    offered = {*surface.library(sample), *surface.commands(), *surface.settings()}
    offered |= surface.json_keys(cli, root)
    assert sorted(promised - offered) == []

    new = sorted(offered - promised)
    assert [
        each for each in new if "required" in each and each.split(" takes")[0] in promised
    ] == []
    if os.environ.get("PROMISE"):
        PROMISED.write_text("".join(f"{line}\n" for line in sorted(offered)))
    else:
        assert new == [], "if these are meant to last, run this test with PROMISE=1"
