"""One pass over the journal, which sorts what agents did under the commits that it led to."""

import gc
import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from atoll.agentsys.audit.accounts import Accounts
from atoll.agentsys.audit.damage import require_sound
from atoll.agentsys.audit.report import Confinement
from atoll.agentsys.journal import events
from atoll.agentsys.journal.events import Entry
from atoll.agentsys.journal.folder import is_live
from atoll.agentsys.journal.island import Turn
from atoll.agentsys.journal.spending import Tally
from atoll.agentsys.journal.state import State
from atoll.agentsys.journal.store import Journal
from atoll.agentsys.models.interface import ToolCall
from atoll.islands.policy import Assignment


@dataclass(slots=True)
class Act:
    """A tool call, and its result once it has one."""

    seq: int
    """Of the reply that made it."""
    call: ToolCall
    result: str = ""
    ok: bool = False
    """For an analysis: whether it ran to its end."""

    @property
    def arguments(self) -> dict[str, Any]:
        try:
            given = json.loads(self.call.arguments, strict=False)
        except (ValueError, RecursionError):
            return {}
        return given if isinstance(given, dict) else {}

    def argument(self, name: str) -> str:
        value = self.arguments.get(name)
        return str(value) if isinstance(value, str | int) else ""


@dataclass(slots=True)
class Work:
    """What one agent did between two commits."""

    island: int
    base: int
    """The commit that it started from."""
    opening: events.Manifest
    """The workspace as it then was."""
    has_analysed: bool
    """In this work, or on the way to its base."""
    commit: int | None = None
    assignment: Assignment | None = None
    """Of the turn in which it was committed."""
    acts: list[Act] = field(default_factory=list)
    edits: list[tuple[int, events.Manifest]] = field(default_factory=list)
    """Each state of the workspace, by `seq`."""
    said: str = ""
    spent: Tally = field(default_factory=Tally)


class Notebook:
    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        journal.forgetful = False
        self.state = State.at_start(journal)
        self.accounts = Accounts(
            self.state.spending, one_shot=self.state.spec.search.mode == "one-shot"
        )
        self.sittings: list[Confinement] = []
        self.offers: list[tuple[int, events.Migrated]] = []
        self.works: list[Work] = []
        self.work_on: dict[int, Work] = {}
        """By the commit that it ended in."""
        self.held_out = defaultdict[tuple[str, str], list[float | None]](list)
        """Scores on the splits that agents never see, by program and split."""
        self._open: dict[int, Work] = {}
        """By agent."""
        self._pending = defaultdict[int, dict[str, Act]](dict)
        """By island: the calls of its last reply that have no result yet."""

    def read(self) -> Iterator[Entry]:
        """Take each event of the journal, and then yield it."""
        live = is_live(self.journal.path.parent)
        for entry in self.journal.entries(after=1):
            self._take(entry)
            yield entry
        for bill in [] if live else self.state.spending.lost():
            self._take(Entry(self.state.seq + 1, 0.0, 0.0, bill))

    def _take(self, entry: Entry) -> None:
        require_sound(entry, self.state, self.journal)
        seq, event = entry.seq, entry.event
        match event.type:
            case "bill":
                self.accounts.bill(event, self.state.spending.unbilled[event.request])
            case "reply":
                self.accounts.reply(event)
            case "sandbox":
                box = self.state.spec.sandbox
                one = Confinement(
                    seq=seq, kind=event.kind, network=box.network, gpu=box.gpu, env=box.env
                )
                self.sittings.append(one)
            case "migration":
                self.offers.append((seq, event))
            case "evaluation" if event.split != "search":
                self.held_out[event.program, event.split].append(event.score)
            case "rescore":
                self.held_out.clear()
        if event.island is not None and (turn := self.state.islands[event.island].turn):
            self._take_from_turn(seq, event, turn)
        self.state.apply(entry)

    def _take_from_turn(self, seq: int, event: events.Event, turn: Turn) -> None:
        pending = self._pending[turn.assignment.island]
        match event.type:
            case "bill":
                self._work(turn).spent.add(event)
            case "reply":
                reply = event.message
                self._work(turn).said = reply.text or reply.reasoning
                pending.clear()
                pending |= {call.id: Act(seq, call) for call in reply.calls}
            case "analysis" if pending:
                next(iter(pending.values())).ok = event.ok
                self._work(turn).has_analysed = True
            case "tool_result":
                result = event.message
                if result.call not in pending:
                    raise self.journal.damaged_at(seq)
                act = pending.pop(result.call)
                act.result = result.text
                if event.tool != "commit":
                    self._work(turn).acts.append(act)
            case "workspace":
                self._work(turn).edits.append((seq, event.files))
            case "commit":
                work = self._work(turn)
                work.commit, work.assignment = event.id, turn.assignment
                self.work_on[event.id] = self._open.pop(turn.agent.id)

    def _work(self, turn: Turn) -> Work:
        agent = turn.agent
        if agent.id not in self._open:
            before = self.work_on.get(agent.commit)
            has_analysed = before is not None and before.has_analysed
            work = Work(turn.assignment.island, agent.commit, agent.workspace, has_analysed)
            self.works.append(work)
            self._open[agent.id] = work
        return self._open[agent.id]


def read_notebook(journal: Journal) -> Notebook:
    notebook = Notebook(journal)
    for _ in notebook.read():
        pass
    return notebook


def collect_seldom() -> None:
    """For a process that only reads runs: nearly all that it builds is kept."""
    gc.set_threshold(100_000)
