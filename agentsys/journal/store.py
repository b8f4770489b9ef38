"""The journal on disk: one SQLite file of events, and of file contents by hash."""

import json
import os
import sqlite3
import time
from collections import OrderedDict
from collections.abc import Collection, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from hashlib import sha256
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

from atoll.agentsys.journal.encoding import (
    NEEDLESS_ESCAPE,
    changes_between,
    decode,
    encode,
    is_due_whole,
    plainest_part,
    with_changes,
)
from atoll.agentsys.journal.events import Entry, Event, Listed, Manifest
from atoll.sandbox.interface import Files
from atoll.tasks.folder import JOURNAL
from atoll.tasks.spec import SpecError

FILE_NAME = JOURNAL
FORMAT = 1
PAGE = 100
"""Events read at once. No query stays open between pages, so a slow reader holds up no writer."""
RECENT = 256
"""Events that stay in memory, of the types that are asked for again."""
_ASKED_FOR_AGAIN = frozenset({"decision", "workspace", "commit", "regrade", "compaction"})

_SCHEMA = (
    """CREATE TABLE events (seq INTEGER PRIMARY KEY, time REAL NOT NULL, elapsed REAL NOT NULL,
       island INTEGER, type TEXT NOT NULL, previous INTEGER, data TEXT NOT NULL)""",
    "CREATE INDEX hints ON events (seq) WHERE type = 'hint'",
    "CREATE TABLE contents (hash TEXT PRIMARY KEY, content BLOB NOT NULL)",
    "CREATE TABLE summary (id INTEGER PRIMARY KEY, seq INTEGER NOT NULL, data TEXT NOT NULL)",
    f"PRAGMA user_version = {FORMAT}",
)

E = TypeVar("E")


class JournalFull(Exception):
    """The journal cannot be written. All that was written before is intact."""


def content_hash(content: bytes) -> str:
    return sha256(content).hexdigest()


def short_name(digest: str) -> str:
    """Enough of a hash that it cannot be guessed, and little enough for a model to type."""
    return digest[:12]


def manifest_of(files: Files) -> Manifest:
    return {path: content_hash(content) for path, content in sorted(files.items())}


def fingerprint(manifest: Manifest) -> str:
    """Name a set of files by their paths and contents."""
    return content_hash(json.dumps(sorted(manifest.items())).encode())


class Journal:
    def __init__(self, folder: Path, mode: Literal["ro", "rw", "rwc"] = "ro") -> None:
        self.path = folder / FILE_NAME
        self._mode = mode
        self.reopen()

    def reopen(self) -> Self:
        """Once it has been closed, and in any thread. A state that was read from it stays good."""
        folder, mode = self.path.parent, self._mode
        if mode != "rwc" and not os.path.isfile(self.path):
            lack = f"it has no {FILE_NAME}" if os.path.isdir(folder) else "there is no such folder"
            raise SpecError(f"{folder} is not a run: {lack}.")
        with self._reading():
            self._db = sqlite3.connect(
                f"{self.path.absolute().as_uri()}?mode={mode}", uri=True, isolation_level=None
            )
            self._format: int = self._db.execute("PRAGMA user_version").fetchone()[0]
        self._full: JournalFull | None = None
        self._recent = OrderedDict[int, Event]()
        self._last_read: dict[str, bytes] = {}
        if self._format > FORMAT:
            self._db.close()
            raise SpecError(f"{folder} was written by a newer Atoll. Upgrade to open it.")
        if self.empty and mode != "rwc":
            self._db.close()
            raise SpecError(f"{folder} was stopped before its run began. Start it again.")
        return self

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        # At rest a run is one file, which opens from a read-only folder too. This is
        # refused while anyone else has it open, and then the last of them tidies up.
        with suppress(sqlite3.OperationalError):
            self._db.execute("PRAGMA busy_timeout = 0")
            self._db.execute("PRAGMA journal_mode = DELETE")
        self._db.close()

    @property
    def empty(self) -> bool:
        return self._format == 0

    def go_live(self, *, durable: bool) -> None:
        """Get ready for many writes, which all survive a kill and, if `durable`, a power cut."""
        with self._writing():
            self._db.execute("PRAGMA journal_mode = WAL")
            # Each checkpoint holds up every island while it waits for the disk.
            self._db.execute("PRAGMA wal_autocheckpoint = 8000")
            self._db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")

    def transaction(self) -> AbstractContextManager[None]:
        """Keep all that is written inside, or none. Never `await` here: islands share it."""
        return nullcontext() if self._db.in_transaction else self._outermost_transaction()

    @contextmanager
    def _outermost_transaction(self) -> Iterator[None]:
        try:
            with self._writing(), self._db:
                self._db.execute("BEGIN IMMEDIATE")
                if self.empty:
                    for statement in _SCHEMA:
                        self._db.execute(statement)
                    self._format = FORMAT
                yield
        except BaseException:
            self._recent.clear()  # The numbers of the events undone will be given out again.
            raise

    def append(self, event: Event, elapsed: float) -> Entry:
        now, fields = time.time(), event.model_dump()
        previous = fields.get("previous")
        if isinstance(event, Listed) and event.base and len(event.files) > 1:
            changes = changes_between(self.event(event.base, Listed).files, event.files)
            if not is_due_whole(event.files, event.base, changes):
                previous, fields["files"] = event.base, changes
        with self.transaction():
            row = self._db.execute(
                "INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?)",
                (now, elapsed, event.island, event.type, previous, encode(fields)),
            )
        entry = Entry(row.lastrowid or 0, now, elapsed, event)
        if event.type in _ASKED_FOR_AGAIN:
            self._remember(entry.seq, event)
        return entry

    def keep(self, files: Files) -> Manifest:
        manifest = manifest_of(files)
        with self.transaction():
            self._db.executemany(
                "INSERT OR IGNORE INTO contents VALUES (?, ?)",
                ((manifest[path], content) for path, content in files.items()),
            )
        return manifest

    def files(self, manifest: Manifest) -> Files:
        # One version of a folder shares most of its files with the one read before.
        last = self._last_read
        self._last_read = {one: last.get(one) or self.content(one) for one in manifest.values()}
        return {path: self._last_read[digest] for path, digest in manifest.items()}

    def entries(
        self,
        after: int = 0,
        last: int | None = None,
        *,
        types: Collection[str] = (),
        islands: Collection[int] = (),
    ) -> Iterator[Entry]:
        """The events that follow `after`, up to `last`: all, or those of some types and islands."""
        wanted = {"type": types, "island": islands}
        only = "".join(
            f" AND {column} IN ({', '.join('?' * len(values))})"
            for column, values in wanted.items()
            if values
        )
        only += "" if last is None else f" AND seq <= {last:d}"
        while page := self._select(f"seq > ?{only}", after, *types, *islands, limit=PAGE):
            yield from page
            after = page[-1].seq

    def entries_at(self, seqs: Iterable[int]) -> list[Entry]:
        return self._select("seq IN (SELECT value FROM json_each(?))", json.dumps(list(seqs)))

    def may_hold(self, words: str) -> set[int]:
        """The `seq` of each event that has these words in either case, and of some that do not."""
        with self._reading():
            rows = self._db.execute(
                "SELECT seq FROM events WHERE data LIKE ? OR data GLOB ?",
                (f"%{plainest_part(words)}%", f"*{NEEDLESS_ESCAPE}*"),
            )
            return {seq for (seq,) in rows}

    def event(self, seq: int, kind: type[E]) -> E:
        """One that is known to be there. If it was lately written or read, this costs nothing."""
        if event := self._recent.get(seq):
            self._recent.move_to_end(seq)
        else:
            event = next((entry.event for entry in self._select("seq = ?", seq)), None)
        if not isinstance(event, kind):
            raise self._full or self.damaged_at(seq)  # A full disk may have undone it.
        return event

    def first(self) -> Entry | None:
        return next(iter(self._select("seq = 1")), None)

    def last_seq(self) -> int:
        with self._reading():
            [(seq,)] = self._db.execute("SELECT max(seq) FROM events")
        return int(seq or 0)

    def time_of(self, seq: int) -> float | None:
        """It changes when another run, or an earlier copy of this one, takes the folder."""
        with self._reading():
            [(when,)] = self._db.execute("SELECT max(time) FROM events WHERE seq = ?", (seq,))
            return None if when is None else float(when)

    def has_gaps(self) -> bool:
        with self._reading():
            [(differ,)] = self._db.execute(
                "SELECT (SELECT count(*) FROM events) != (SELECT max(seq) FROM events)"
            )
        return bool(differ)

    def damaged_at(self, seq: int) -> SpecError:
        return SpecError(f"{self.path} is damaged: event {seq} does not follow from the rest.")

    def keep_summary(self, summary: dict[str, Any]) -> None:
        """Store what the events so far add up to, so that a reader need not go through them."""
        with self.transaction():
            self._db.execute(
                "REPLACE INTO summary SELECT 1, max(seq), ? FROM events", (json.dumps(summary),)
            )

    def kept_summary(self) -> tuple[int, dict[str, Any]]:
        """The last one stored, and the `seq` that it reaches to; 0 where there is none."""
        with self._reading():
            seq, data = self._db.execute("SELECT seq, data FROM summary").fetchone() or (0, "{}")
            kept = json.loads(data)
        return (seq, kept) if isinstance(kept, dict) else (0, {})

    def elapsed(self) -> float:
        with self._reading():
            # A hint comes from another process, which may have read the clock an event ago.
            [(seconds,)] = self._db.execute(
                "SELECT elapsed FROM events WHERE type != 'hint' ORDER BY seq DESC LIMIT 1"
            )
            return float(seconds)

    def hints(self, after: int) -> list[Entry]:
        """The one kind of event that another process writes."""
        return self._select("type = 'hint' AND seq > ?", after)

    def conversation(self, last: int) -> list[Entry]:
        """The message `last` and all that led up to it, oldest first."""
        return self._select(
            """seq IN (WITH RECURSIVE chain (link) AS (
                   SELECT ? UNION SELECT previous FROM events, chain WHERE seq = link
               ) SELECT link FROM chain)""",
            last,
        )

    def _select(self, condition: str, *values: int | str, limit: int = -1) -> list[Entry]:
        columns = "seq, time, elapsed, type, previous, CAST(data AS BLOB)"
        query = f"SELECT {columns} FROM events WHERE {condition} ORDER BY seq LIMIT {limit}"
        entries = []
        with self._reading():
            rows = self._db.execute(query, values).fetchall()
            for seq, when, elapsed, kind, previous, data in rows:
                event = decode(data)
                if event.type != kind:  # It would hide from a reader that picks events by type.
                    raise self.damaged_at(seq)
                if kind in _ASKED_FOR_AGAIN:
                    if previous and isinstance(event, Listed):
                        files = self._files_after(previous, event.files)
                        event = event.model_copy(update={"files": files})
                    self._remember(seq, event)
                entries.append(Entry(seq, float(when), float(elapsed), event))
        return entries

    def _files_after(self, base: int, changes: Manifest) -> Manifest:
        """Go back to a manifest that is whole, on disk or in memory, and forward from there."""
        steps = [changes]
        while base and base not in self._recent:
            [(base, data)] = self._db.execute(
                "SELECT previous, data FROM events WHERE seq = ? AND ifnull(previous, 0) < seq",
                (base,),
            )
            if not isinstance(event := decode(data), Listed):
                raise ValueError("an event's files follow from one that has none")
            steps.append(event.files)
        whole = self.event(base, Listed).files if base else steps.pop()
        return with_changes(whole, reversed(steps))

    def _remember(self, seq: int, event: Event) -> None:
        self._recent[seq] = event
        if len(self._recent) > RECENT:
            self._recent.popitem(last=False)

    def content(self, digest: str) -> bytes:
        with self._reading():
            [(content,)] = self._db.execute(
                "SELECT content FROM contents WHERE hash = ?", (digest,)
            )
        return bytes(content)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, ValueError) as error:
            raise SpecError(f"{self.path} is damaged or cannot be read: {error}") from None

    @contextmanager
    def _writing(self) -> Iterator[None]:
        # Once a write is lost, a later one could refer to it.
        if self._full:
            raise self._full
        try:
            yield
        except sqlite3.OperationalError as error:
            self._full = JournalFull(f"{self.path} cannot be written: {error}.")
            raise self._full from None
