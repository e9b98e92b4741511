"""Public data sets that are not part of the project. Tests skip where they are absent."""

import os
from pathlib import Path

import pytest

_BESIDE_CHECKOUT = Path(__file__).parents[2] / "shared" / "data"
DATA = Path(os.environ.get("TEST_DATA", _BESIDE_CHECKOUT))

needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="set TEST_DATA to the data sets' folder")
