"""Opens embedded Chroma with settings that nothing in the working directory can change."""

from functools import cache
from pathlib import Path
from typing import Any


@cache
def _chromadb() -> Any:
    """Chroma reads `./.env` as it loads. That file is the user's own, in any encoding."""
    from unittest.mock import patch

    from pydantic_settings import DotEnvSettingsSource

    with patch.object(DotEnvSettingsSource, "_read_env_files", return_value={}):
        import chromadb
    return chromadb


def open_client(folder: Path) -> Any:
    chromadb = _chromadb()
    settings = chromadb.Settings(
        _env_file=None,
        anonymized_telemetry=False,
        chroma_api_impl="chromadb.api.rust.RustBindingsAPI",
    )
    return chromadb.PersistentClient(str(folder), settings)
