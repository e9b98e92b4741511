"""A workbench for a knowledge base kept as Markdown files.

The names in `__all__` are the public library. They are loaded on first use, so that importing
any part of the package stays quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kbtui.api.base import KnowledgeBase as KnowledgeBase
    from kbtui.model.answers import Answer as Answer
    from kbtui.model.answers import Citation as Citation
    from kbtui.model.answers import Context as Context
    from kbtui.model.changes import ChangeSet as ChangeSet
    from kbtui.model.documents import Card as Card
    from kbtui.model.documents import Document as Document
    from kbtui.model.errors import CancelledError as CancelledError
    from kbtui.model.errors import EditRefusedError as EditRefusedError
    from kbtui.model.errors import KbError as KbError
    from kbtui.model.errors import UnavailableError as UnavailableError
    from kbtui.model.errors import UsageError as UsageError
    from kbtui.model.evaluation import EvalReport as EvalReport
    from kbtui.model.evaluation import QueryCase as QueryCase
    from kbtui.model.plan import QueryPlan as QueryPlan
    from kbtui.model.problems import Problem as Problem
    from kbtui.model.progress import Progress as Progress
    from kbtui.model.search import Hit as Hit
    from kbtui.model.search import SearchResult as SearchResult
    from kbtui.model.search import WhyNot as WhyNot

_HOMES = {
    "Answer": "model.answers",
    "CancelledError": "model.errors",
    "Card": "model.documents",
    "ChangeSet": "model.changes",
    "Citation": "model.answers",
    "Context": "model.answers",
    "Document": "model.documents",
    "EditRefusedError": "model.errors",
    "EvalReport": "model.evaluation",
    "Hit": "model.search",
    "KbError": "model.errors",
    "KnowledgeBase": "api.base",
    "Problem": "model.problems",
    "Progress": "model.progress",
    "QueryCase": "model.evaluation",
    "QueryPlan": "model.plan",
    "SearchResult": "model.search",
    "UnavailableError": "model.errors",
    "UsageError": "model.errors",
    "WhyNot": "model.search",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'kbtui' has no attribute '{name}'")
    return getattr(import_module(f"kbtui.{_HOMES[name]}"), name)
