"""Text to keyword tokens, the same way for cards and for queries."""

from kbtui.markup.keywords.highlight import matching_spans
from kbtui.markup.keywords.languages import detect_language
from kbtui.markup.keywords.query import query_terms
from kbtui.markup.keywords.tokens import index_terms
from kbtui.markup.keywords.typos import respellings

#: Raised whenever the same text would give other tokens, so that indexes rebuild.
VERSION = 1

__all__ = [
    "VERSION",
    "detect_language",
    "index_terms",
    "matching_spans",
    "query_terms",
    "respellings",
]
