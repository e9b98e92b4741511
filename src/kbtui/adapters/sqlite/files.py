"""What the index remembers of each file."""

import json
from dataclasses import asdict, replace

from kbtui.adapters.sqlite.database import Database
from kbtui.model.documents import FileSummary, duplicate_id_problem
from kbtui.model.problems import Problem


class SqliteFiles:
    def __init__(self, database: Database) -> None:
        self._database = database

    def signatures(self) -> dict[str, str]:
        return dict(self._database.rows("SELECT path, signature FROM files"))

    def put(self, summary: FileSummary, signature: str) -> None:
        self._database.rows(
            "INSERT OR REPLACE INTO files VALUES (?, ?, ?, 0, ?)",
            summary.path,
            signature,
            summary.kb_id,
            json.dumps(asdict(summary)),
        )

    def remove(self, path: str) -> None:
        self._database.rows("DELETE FROM files WHERE path = ?", path)

    def claimed_id(self, path: str) -> str | None:
        kb_id: str | None = self._database.value("SELECT kb_id FROM files WHERE path = ?", path)
        return kb_id

    def claimants(self, kb_id: str) -> list[str]:
        return self._database.column("SELECT path FROM files WHERE kb_id = ?", kb_id)

    def owner(self, kb_id: str) -> str | None:
        sql = "SELECT path FROM files WHERE kb_id = ? AND is_owner"
        path: str | None = self._database.value(sql, kb_id)
        return path

    def set_owner(self, kb_id: str, path: str | None) -> None:
        self._database.rows("UPDATE files SET is_owner = path IS ? WHERE kb_id = ?", path, kb_id)

    def summaries(self) -> list[FileSummary]:
        rows = self._database.rows("SELECT path, kb_id, is_owner, summary FROM files ORDER BY path")
        owners = {kb_id: path for path, kb_id, is_owner, _ in rows if is_owner}
        summaries = []
        for path, kb_id, is_owner, stored in rows:
            values = json.loads(stored)
            values["skipped"] = values["skipped"] and Problem(**values["skipped"])
            summary = FileSummary(**values)
            if kb_id in owners and not is_owner:
                problem = duplicate_id_problem(path, summary.id_line, kb_id, owners[kb_id])
                summary = replace(summary, skipped=problem, errors=summary.errors + 1)
            summaries.append(summary)
        return summaries
