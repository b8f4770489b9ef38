"""Picking events out of a journal, and following a live one."""

import json
import time
from collections.abc import Collection, Iterator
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


@dataclass(slots=True)
class _Span:
    """The events of one turn."""

    island: int | None
    first: int
    last: int
    is_over: bool = False

    def holds(self, entry: Entry) -> bool:
        return entry.event.island == self.island and self.first <= entry.seq <= self.last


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
            turns = _turns_of(journal, self.commits) if self.commits else []
            ends = self.seqs or [seq for turn in turns for seq in (turn.first, turn.last)]
            after, last = min(ends, default=1) - 1, max(ends, default=None)
            while True:
                # Asked first, so that what a run writes as it stops is not missed.
                more = follow and is_live(folder)
                for entry in journal.entries(after, types=self.types, islands=self.islands):
                    after = entry.seq
                    if last is not None and after > last:
                        return
                    if self._keeps(entry, turns):
                        yield entry
                if not more:
                    return
                time.sleep(POLL_SECONDS)

    def _keeps(self, entry: Entry, turns: list[_Span]) -> bool:
        if turns and not any(turn.holds(entry) for turn in turns):
            return False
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


def _turns_of(journal: Journal, commits: Collection[int]) -> list[_Span]:
    """Reads no further than the last of them."""
    current: dict[int | None, _Span] = {}
    made: list[_Span] = []
    for entry in journal.entries(types=["decision", "commit", "turn_end"]):
        event = entry.event
        # A damaged journal may lack the decision, and the log is how one looks into that.
        if isinstance(event, events.Decided) or event.island not in current:
            current[event.island] = _Span(event.island, entry.seq, entry.seq)
        span = current[event.island]
        span.last = entry.seq
        span.is_over = event.island is None or isinstance(event, events.TurnEnded)
        if isinstance(event, events.Committed):
            made.append(span)
        if all(0 <= number < len(made) and made[number].is_over for number in commits):
            break
    _require("commit", commits, range(len(made)))
    return [made[number] for number in commits]


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
