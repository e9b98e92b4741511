"""The JSON form of values that several commands print. Scripts rely on these keys."""

from typing import Any

from kbtui.model.documents import Card
from kbtui.model.index import IndexStats
from kbtui.model.problems import Problem


def problem_json(problem: Problem) -> dict[str, Any]:
    return {
        "path": problem.path,
        "line": problem.line,
        "severity": problem.severity,
        "code": problem.code,
        "message": problem.message,
    }


def card_json(card: Card) -> dict[str, Any]:
    return {
        "chunk_id": card.chunk_id,
        "doc_id": card.doc_id,
        "title": card.title,
        "text": card.text,
        "hash": card.hash,
        "metadata": card.metadata,
        "source": card.source,
        "claim_type": card.claim_type,
        "applies_to": card.applies_to,
        "summary": card.summary,
        "structured_blob": card.structured_blob,
        "file_path": card.file_path,
        "line_start": card.line_start,
        "line_end": card.line_end,
        **card.hierarchy,
    }


def index_json(stats: IndexStats) -> dict[str, Any]:
    return {
        "collection_name": stats.collection_name,
        "chroma_path": stats.chroma_path,
        "embedding_model": stats.embedding_model,
        "embedding_engine": stats.embedding_engine,
        "embedding_dimensions": stats.embedding_dimensions,
        "last_rebuild": stats.last_rebuild,
        "document_count": stats.document_count,
        "chunk_count": stats.chunk_count,
        "passage_count": stats.passage_count,
        "chunks_without_vectors": stats.chunks_without_vectors,
        "error_count": stats.error_count,
        "skipped": list(map(problem_json, stats.skipped)),
    }
