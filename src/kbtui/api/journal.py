"""The record of searches and answers: adding to it, reading it, moving it and pruning it."""

import threading
from collections.abc import Callable, Iterable
from datetime import date, datetime, time, timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Any, BinaryIO

from kbtui.adapters.locks import ProcessLock
from kbtui.api.core import Core
from kbtui.journal.entries import Entries
from kbtui.journal.file import JOURNAL_FILE, JournalFile, backup_of
from kbtui.journal.spool import Spool
from kbtui.model.answers import Answer
from kbtui.model.journal import ImportReport, JournalHealth, LogEntry, utc_now
from kbtui.model.search import SearchResult
from kbtui.model.terminal import counted

if TYPE_CHECKING:
    from kbtui.journal.candidates import CandidateStore
    from kbtui.journal.database import Database
    from kbtui.journal.history import History


class Journal:
    """Recording only appends to a file. All else opens the database, and first takes that in."""

    def __init__(self, core: Core, channel: str) -> None:
        #: Which front end the entries are from.
        self.channel = channel
        self.now: Callable[[], datetime] = utc_now
        self.org = core.settings.journal.org.strip()
        self._core = core
        self._settings = core.settings.journal
        self._spool = Spool(lambda: core.state("spool"))
        self._notes: list[str] = []
        self._opening = threading.Lock()
        self._database: Database | None = None

    @cached_property
    def user(self) -> str:
        from kbtui.corpus.git import user_name

        return " ".join(self._settings.user.split()) or user_name(self._core.layout.root)

    def record_search(self, result: SearchResult, typed: str, *, opened: bool = False) -> None:
        """For a search that was meant, unlike one that is half typed or only a test."""
        self._record(lambda entries: entries.of_search(result, typed, opened))

    def record_answer(self, answer: Answer) -> None:
        self._record(lambda entries: entries.of_answer(answer))

    def log(self, since: date | None = None, limit: int | None = None) -> list[LogEntry]:
        """The latest entries, oldest first. A day begins at local midnight."""
        offset = datetime.now().astimezone().utcoffset() or timedelta()
        start = datetime.combine(max(since, date(1970, 1, 2)), time()) - offset if since else None
        return self.history().log(start, limit)

    def export(self, write: Callable[[str], object], *, all_orgs: bool = False) -> int:
        """Gives `write` a JSON line for each row, and counts them."""
        from kbtui.journal.transfer import export_lines

        return export_lines(self.database(), None if all_orgs else self.org, write)

    def import_(self, stream: BinaryIO) -> ImportReport:
        """Adds what an export has and the journal lacks. Each row keeps its organisation."""
        from kbtui.journal.transfer import import_lines

        report = import_lines(self.database(), stream)
        self.back_up()
        return report

    def prune(self, days: int, *, dry_run: bool = False) -> dict[str, int]:
        """Deletes entries older than this, and counts them by table. Candidates stay."""
        counts = self.history().prune(self.now() - timedelta(days), dry_run)
        self.back_up()
        return counts

    def health(self) -> JournalHealth:
        """Changes nothing. A damaged journal is set aside by the next call that uses it."""
        from kbtui.journal.health import health_of

        return health_of(self._file, self._spool)

    def take_notes(self) -> list[str]:
        """What the user should hear of since the last call, such as a restored journal."""
        notes, self._notes = self._notes, []
        return list(dict.fromkeys(notes))

    def tell(self, note: str) -> None:
        if note not in self._notes:
            self._notes.append(note)

    def exists(self) -> bool:
        """Whether there is a database to open, or one to restore."""
        return not self._file.is_missing() or self._file.has_backup()

    def history(self) -> "History":
        from kbtui.journal.history import History

        return History(self.database(), self.org)

    def candidate_store(self) -> "CandidateStore":
        from kbtui.journal.candidates import CandidateStore

        return CandidateStore(self.database(), self.org, lambda: self.now())

    def database(self) -> "Database":
        from kbtui.journal.database import Database
        from kbtui.journal.history import History
        from kbtui.journal.transfer import take_in

        with self._opening:
            if self._database is None:
                lock = ProcessLock(
                    lambda: self._core.state("locks/journal.lock"), "copying the journal"
                )
                self._database = Database(self._file, lock, self.tell)
        if lost := take_in(self._database, self._spool, lambda: self.user):
            self.tell(f"{counted(lost, 'spooled entry', 'spooled entries')} could not be read")
        if days := self._settings.keep_days:
            history, cutoff = History(self._database, self.org), self.now() - timedelta(days)
            # A day's grace, so that it is done once a day and not on every call.
            if history.has_entries_before(cutoff - timedelta(1)):
                history.prune(cutoff, False)
        return self._database

    def back_up(self) -> None:
        """Refreshes the copy in the user's data folder, if this process has written anything."""
        if self._database:
            self._database.back_up()

    @cached_property
    def _file(self) -> JournalFile:
        backup = backup_of(self._core.layout.root) if self._settings.backup else None
        return JournalFile(lambda: self._core.state(JOURNAL_FILE), backup)

    def _record(self, make: Callable[[Entries], Iterable[dict[str, Any]]]) -> None:
        if self._settings.log:
            try:
                self._spool.append(
                    make(Entries(self.org, self._settings.user, self.channel, self.now()))
                )
            except OSError as error:
                self.tell(f"this was not logged: {error.strerror or error}")
