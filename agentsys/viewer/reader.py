"""One open run: keeps up with its journal, and answers for each document by name."""

import time
from collections.abc import Mapping
from pathlib import Path
from threading import Lock
from typing import Final

from atoll.agentsys.audit import audit
from atoll.agentsys.audit.damage import require_sound
from atoll.agentsys.journal.events import Entry
from atoll.agentsys.journal.state import State
from atoll.agentsys.journal.store import Journal
from atoll.agentsys.journal.summary import read_summary
from atoll.agentsys.viewer import documents
from atoll.agentsys.viewer.documents import Document
from atoll.agentsys.viewer.notebooks import Notebooks

AUDIT_REST = 10
"""A live run's audit stands for this many times as long as it took."""

_killed: dict[Path, Document] = {}
"""A killed run is summarised from all of its events, and the page asks every second."""


class NotFound(Exception):
    """There is no such run or document."""


def read_overview(folder: Path) -> Document:
    """It differs after every event, which is how the page learns that there is more to read."""
    with Journal(folder) as journal:
        end = {"seq": journal.last_seq(), "seconds": journal.elapsed()}
    known = _killed.get(folder)
    if known and end.items() <= known.items():
        return known
    overview = documents.overview(read_summary(folder)) | end | {"run": folder.resolve().name}
    if overview["stop_reason"] == "killed":
        _killed[folder] = overview
    return overview


class Fold:
    def __init__(self, journal: Journal, state: State) -> None:
        self.journal: Final = journal
        self.state = state
        self.notebooks = Notebooks(journal, state)
        self.notes: list[str] = []
        self.titles: list[str] = []
        self.shown: set[str] = set()
        """The contents that the page may have. The task's hidden files are never among them."""
        self._last_time = journal.time_of(state.seq)

    def catch_up(self) -> None:
        for entry in self.journal.entries(after=self.state.seq):
            require_sound(entry, self.state, self.journal)
            self.state.apply(entry)
            self.take(entry)

    def is_stale(self) -> bool:
        """Whether the folder has stopped holding the events taken so far."""
        return self.journal.time_of(self.state.seq) != self._last_time

    def take(self, entry: Entry) -> None:
        """Called once the state has taken the entry."""
        self.notebooks.take(entry)
        event, self._last_time = entry.event, entry.time
        match event.type:
            case "commit":
                self.titles.append(event.message[: documents.TITLE_CHARS])
                self.shown.update(event.files.values())
            case "winner":
                self.shown.update(event.artifacts.values())
            case "tool_result" if event.whole:
                self.shown.add(event.whole)
            case "note":
                self.notes.append(event.text)

    def document(self, name: str) -> Document:
        state = self.state
        match name.split("/", 1):
            case ["setup"]:
                return documents.setup(state, self.notes)
            case ["commits"]:
                return documents.commit_table(state, self.titles, self.notebooks.turn_of)
            case ["grids"]:
                return documents.grids(state, self.titles)
            case ["commit", number]:
                return self.notebooks.commit(_index("commit", number, len(state.history.commits)))
            case ["outline", island]:
                return self.notebooks.outline(_index("island", island, len(state.islands)))
            case ["page", place]:
                island, _, page = place.partition("/")
                return self.notebooks.page(
                    _index("island", island, len(state.islands)), _index("page", page, state.turns)
                )
            case ["search", words]:
                return self.notebooks.search(words)
            case ["file", digest] if digest in self.shown:
                return documents.file(self.journal.content(digest))
        raise NotFound(f"This run has no {name}.")


def _index(what: str, text: str, count: int) -> int:
    if text.isdecimal() and len(text) < 12 and int(text) < count:
        return int(text)
    raise NotFound(f"This run has no {what} {text}.")


class Reader:
    """Safe to call from many threads. The overview never waits for the fold or the audit."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._folding, self._auditing = Lock(), Lock()
        self._fold: Fold | None = None
        self._audited: Mapping[str, Document] = {}
        self._audited_overview: Document | None = None
        self._audit_stands_until = 0.0

    def document(self, name: str) -> Document:
        if name == "overview":
            return read_overview(self._folder)
        if name in ("audit", "migrations"):
            with self._auditing:
                return self._audit()[name]
        with self._folding:
            # A fold that fails halfway through an event must not be used again.
            fold, self._fold = self._fold, None
            with fold.journal.reopen() if fold else Journal(self._folder) as journal:
                if fold is None or fold.is_stale():
                    fold = Fold(journal, State.at_start(journal))
                fold.catch_up()
                self._fold = fold
                return fold.document(name)

    def _audit(self) -> Mapping[str, Document]:
        began, overview = time.monotonic(), read_overview(self._folder)
        resting = overview["stop_reason"] is None and began < self._audit_stands_until
        if overview != self._audited_overview and not resting:
            self._audited, self._audited_overview = documents.audited(audit(self._folder)), overview
            self._audit_stands_until = began + AUDIT_REST * (time.monotonic() - began)
        return self._audited
