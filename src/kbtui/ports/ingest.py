"""The two kinds of plug-in. Each is a class that takes no arguments, named by an entry point."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

from kbtui.config.ingest import IngestSettings, PdfMarkdownSettings
from kbtui.model.ingest import Material, Reading, Source, Suggestion


@dataclass(frozen=True)
class ReadOptions:
    ingest: IngestSettings = field(default_factory=IngestSettings)
    pdf_markdown: PdfMarkdownSettings = field(default_factory=PdfMarkdownSettings)


@runtime_checkable
class Reader(Protocol):
    """Turns one format into Markdown. It may also list `media_types`, for downloads."""

    @property
    def suffixes(self) -> tuple[str, ...]:
        """File name endings in lower case, each with its dot."""

    def read(self, source: Source, options: ReadOptions) -> Reading:
        """Raises `UnreadableError` with the cause."""


@runtime_checkable
class Extractor(Protocol):
    """Suggests fields, and never writes. With `late = True` it runs after the others."""

    def extract(self, material: Material) -> Iterable[Suggestion]:
        """Best first: of several values for a field that holds one, the first sure one wins."""


@dataclass(frozen=True)
class Plugins:
    """Plug-ins by name, in order of precedence. `faults` tells of those that would not load."""

    readers: Mapping[str, Reader] = field(default_factory=dict)
    extractors: Mapping[str, Extractor] = field(default_factory=dict)
    faults: tuple[str, ...] = ()
