"""Format 1. Journals in use were made by this file: never change it, add another."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0001"
down_revision = None

_JSON = sa.JSON().with_variant(JSONB(), "postgresql")
_INDEXES = {
    "query_log_org_idx": ("organization_id", "created_at"),
    "suggestions_org_idx": ("organization_id", "created_at"),
    "suggestion_feedback_candidate_idx": ("candidate_id",),
    "kb_candidates_org_idx": ("organization_id",),
    "kb_candidates_status_idx": ("organization_id", "status"),
    "kb_candidates_quality_idx": ("organization_id", "quality_score"),
    "kb_effectiveness_suggestion_idx": ("suggestion_id",),
    "kb_effectiveness_doc_idx": ("kb_document_id", "created_at"),
    "kb_effectiveness_org_idx": ("organization_id", "created_at"),
}


def upgrade() -> None:
    _create(
        "query_log",
        *_required(sa.Text, "user_name", "channel", "kind", "question", "outcome"),
        *_required(_JSON, "plan", "hits", "timings"),
        *_required(sa.Boolean, "fell_back"),
        sa.Column("suggestion_id", sa.Text),
    )
    _create(
        "suggestions",
        *_required(sa.Text, "suggestion_id", "origin", "user_name"),
        *_required(sa.Boolean, "abstained"),
        sa.Column("verdict", sa.Text),
        *_required(sa.Text, "question_key", "question", "answer"),
        sa.UniqueConstraint("organization_id", "suggestion_id", name="suggestions_once"),
    )
    _create(
        "kb_candidates",
        *_required(sa.Text, "status", "source_suggestion_id"),
        *_required(sa.Integer, "acceptance_count", "unique_users_count"),
        _score("avg_similarity"),
        _score("quality_score"),
        *_required(sa.DateTime, "last_seen_at", "updated_at"),
        sa.Column("reviewed_by", sa.Text),
        sa.Column("reviewed_at", sa.DateTime),
        sa.Column("rejection_reason", sa.Text),
        sa.Column("published_document_id", sa.Text),
        sa.Column(
            "merged_into_id",
            sa.Uuid,
            sa.ForeignKey("kb_candidates.id", name="kb_candidates_merged_fk"),
        ),
        sa.Column("unwritten", _JSON),
        *_required(sa.Text, "title", "content", "question", "category", "reasoning"),
        *_required(_JSON, "tags", "conflicts"),
        sa.Column("embedding_model", sa.Text),
        sa.Column("embedding", sa.LargeBinary),
    )
    _create(
        "suggestion_feedback",
        *_required(sa.Text, "suggestion_id", "user_name", "user_key", "verdict"),
        sa.Column("candidate_id", sa.Uuid),
        _score("similarity"),
        *_required(sa.Text, "note", "final_text"),
        sa.UniqueConstraint("organization_id", "suggestion_id", "user_key", name="feedback_once"),
    )
    _create(
        "kb_effectiveness",
        *_required(sa.Text, "suggestion_id", "kb_document_id", "chunk_id"),
        _score("similarity"),
        *_required(sa.Boolean, "is_best"),
        sa.Column("verdict", sa.Text),
    )
    _create(
        "used_documents",
        *_required(sa.Text, "kb_document_id", "title"),
        sa.UniqueConstraint("organization_id", "kb_document_id", name="used_documents_once"),
    )
    for name, columns in _INDEXES.items():
        op.create_index(name, name.rsplit("_", 2)[0], list(columns))


def _create(name: str, *parts: Any) -> None:
    op.create_table(
        name,
        sa.Column("id", sa.Uuid, primary_key=True),
        *_required(sa.Text, "organization_id"),
        *_required(sa.DateTime, "created_at"),
        *parts,
    )


def _required(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _score(name: str) -> sa.Column[int]:
    check = sa.CheckConstraint(f"{name} BETWEEN 0 AND 100", f"{name}_range")
    return sa.Column(name, sa.Integer, check, nullable=False)
