"""Picking events out of a journal, and following a live one."""

import json
import time
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from atoll.agentsys.journal import events
from atoll.agentsys.journal.events import TYPES, Entry
from atoll.agentsys.journal.folder import is_live
from atoll.agentsys.journal.state import State
from atoll.agentsys.journal.store import Journal
from atoll.tasks.spec import SpecError
from atoll.tasks.wording import suggest

POLL_SECONDS = 0.2


@dataclass(frozen=True, slots=True)
class Selection:
    """An event has to pass every filter that is set, and any one of a filter's values will do."""

    islands: Collection[int] = ()
    types: Collection[str] = ()
    commits: Collection[int] = ()
    """Each stands for the whole turn that made it."""
    seqs: Collection[int] = ()
    text: str = ""
    """In either case."""

    def entries(self, folder: Path, *, follow: bool = False) -> Iterator[Entry]:
        with Journal(folder) as journal:
            self._check(journal)
            in_turn = _in_turns(journal, self.commits)
            after, last = min(self.seqs, default=1) - 1, max(self.seqs, default=None)
            while True:
                # Asked first, so that what a run writes as it stops is not missed.
                more = follow and is_live(folder)
                for entry in journal.entries(after, types=self.types, islands=self.islands):
                    after = entry.seq
                    if last is not None and after > last:
                        return
                    if in_turn(entry) and self._keeps(entry):
                        yield entry
                if not more:
                    return
                time.sleep(POLL_SECONDS)

    def _keeps(self, entry: Entry) -> bool:
        if self.seqs and entry.seq not in self.seqs:
            return False
        if not self.text:
            return True
        # A tool call's arguments are kept as the JSON that the model wrote.
        spellings = {self.text.casefold(), json.dumps(self.text)[1:-1].casefold()}
        texts = _texts(entry.event.model_dump(exclude={"type"}))
        return any(spelling in text.casefold() for text in texts for spelling in spellings)

    def _check(self, journal: Journal) -> None:
        for name in self.types:
            if name not in TYPES:
                raise SpecError(f"There is no event type {name!r}. {suggest(name, TYPES)}")
        islands = range(State.first_event(journal).task.spec.search.islands)
        _require("island", self.islands, islands)
        _require("event", self.seqs, range(1, journal.last_seq() + 1))


def _require(what: str, numbers: Collection[int], known: range) -> None:
    for number in numbers:
        if number not in known:
            span = f"They run from {known[0]} to {known[-1]}." if known else "It has none yet."
            raise SpecError(f"This run has no {what} {number}. {span}")


def _in_turns(journal: Journal, commits: Collection[int]) -> Callable[[Entry], bool]:
    if not commits:
        return lambda _: True
    began: dict[int | None, int] = {}
    made: list[tuple[int | None, int]] = []
    ends: dict[tuple[int | None, int], int] = {}
    for entry in journal.entries(types=["decision", "commit", "turn_end"]):
        island = entry.event.island
        # A damaged journal may lack the decision, and the log is how one looks into that.
        if isinstance(entry.event, events.Decided) or island is None or island not in began:
            began[island] = entry.seq
        if isinstance(entry.event, events.Committed):
            made.append((island, began[island]))
        ends[island, began[island]] = entry.seq
    _require("commit", commits, range(len(made)))
    turns = [(*made[number], ends[made[number]]) for number in commits]
    return lambda entry: any(
        entry.event.island == island and first <= entry.seq <= last for island, first, last in turns
    )


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
