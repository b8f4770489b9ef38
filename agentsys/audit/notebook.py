"""One pass over the journal, which sorts what agents did under the commits that it led to."""

import gc
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from atoll.agentsys.audit.accounts import Accounts
from atoll.agentsys.audit.damage import require_sound
from atoll.agentsys.audit.report import Experiment
from atoll.agentsys.journal import events
from atoll.agentsys.journal.encoding import decode_arguments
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
    result_seq: int = 0
    ok: bool = False
    """For an analysis: whether it ran to its end."""

    def argument(self, name: str) -> str:
        try:
            given = decode_arguments(self.call.arguments)
        except (ValueError, RecursionError):
            return ""
        value = given.get(name) if isinstance(given, dict) else None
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
    last_reply: int | None = None
    spent: Tally = field(default_factory=Tally)


class Receipt(NamedTuple):
    """What is kept of the work behind each commit. Its conversation is read back if need be."""

    base: int
    move: str
    message: str
    has_analysed: bool
    analyses: list[tuple[int, int, bool]]
    """Each one's `Act.seq`, `result_seq` and `ok`."""
    last_reply: int | None
    usd: float
    tokens: int


class Notebook:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._live = is_live(journal.path.parent)
        self.last_seq = journal.last_seq()
        """A live run is read no further than it had got at first."""
        self.state = State.at_start(journal)
        self.accounts = Accounts(
            self.state.spending, one_shot=self.state.spec.search.mode == "one-shot"
        )
        self.offers: list[tuple[int, events.Migrated]] = []
        self.receipts: dict[int, Receipt] = {}
        """By commit."""
        self.held_out = defaultdict[tuple[str, str], list[float | None]](list)
        """Scores on the splits that agents never see, by program and split."""
        self._open: dict[int, Work] = {}
        """By agent."""
        self._pending = defaultdict[int, dict[str, Act]](dict)
        """By island: the calls of its last reply that have no result yet."""

    def read(self, on_entry: Callable[[Entry], None] | None = None) -> Iterator[Work]:
        """Yield each piece of work as its commit is taken, and at the end those that have none."""
        for entry in self._journal.entries(1, self.last_seq):
            work = self._take(entry)
            if on_entry:
                on_entry(entry)
            if work:
                yield work
        for bill in [] if self._live else self.state.spending.lost():
            self._take(Entry(self.state.seq + 1, 0.0, 0.0, bill))
        yield from self._open.values()

    def said(self, receipt: Receipt) -> str:
        """In the reply that committed."""
        if receipt.last_reply is None:
            return ""
        reply = self._journal.event(receipt.last_reply, events.Replied).message
        return reply.text or reply.reasoning

    def experiments(self, receipt: Receipt) -> Iterator[Experiment]:
        for seq, result_seq, ok in receipt.analyses:
            result = self._journal.event(result_seq, events.Answered).message
            act = _acts(seq, self._journal.event(seq, events.Replied))[result.call]
            yield Experiment(seq=seq, code=act.argument("code"), output=result.text, ok=ok)

    def _take(self, entry: Entry) -> Work | None:
        """Return the work that it completes."""
        state, (seq, _, _, event) = self.state, entry
        require_sound(entry, state, self._journal)
        match event.type:
            case "bill":
                self.accounts.bill(event, state.spending.unbilled[event.request])
            case "reply":
                self.accounts.reply(event)
            case "migration":
                self.offers.append((seq, event))
            case "evaluation" if event.split != "search":
                self.held_out[event.program, event.split].append(event.score)
            case "rescore":
                self.held_out.clear()
        turn = None if event.island is None else state.islands[event.island].turn
        work = self._take_from_turn(seq, event, turn) if turn else None
        state.apply(entry)
        return work

    def _take_from_turn(self, seq: int, event: events.Event, turn: Turn) -> Work | None:
        pending = self._pending[turn.assignment.island]
        match event.type:
            case "bill":
                self._work(turn).spent.add(event)
            case "reply":
                self._work(turn).last_reply = seq
                self._pending[turn.assignment.island] = _acts(seq, event)
            case "analysis" if pending:
                next(iter(pending.values())).ok = event.ok
                self._work(turn).has_analysed = True
            case "tool_result":
                result = event.message
                if result.call not in pending:
                    raise self._journal.damaged_at(seq)
                act = pending.pop(result.call)
                act.result, act.result_seq = result.text, seq
                if event.tool != "commit":
                    self._work(turn).acts.append(act)
            case "workspace":
                self._work(turn).edits.append((seq, event.files))
            case "commit":
                return self._complete(turn, event)
        return None

    def _complete(self, turn: Turn, commit: events.Committed) -> Work:
        work = self._work(turn)
        work.commit, work.assignment = commit.id, turn.assignment
        self.receipts[commit.id] = Receipt(
            work.base,
            turn.assignment.move,
            commit.message,
            work.has_analysed,
            [(a.seq, a.result_seq, a.ok) for a in work.acts if a.call.name == "run_analysis"],
            work.last_reply,
            work.spent.usd,
            work.spent.tokens,
        )
        return self._open.pop(turn.agent.id)

    def _work(self, turn: Turn) -> Work:
        agent = turn.agent
        if agent.id not in self._open:
            before = self.receipts.get(agent.commit)
            has_analysed = before is not None and before.has_analysed
            work = Work(turn.assignment.island, agent.commit, agent.workspace, has_analysed)
            self._open[agent.id] = work
        return self._open[agent.id]


def _acts(seq: int, reply: events.Replied) -> dict[str, Act]:
    return {call.id: Act(seq, call) for call in reply.message.calls}


def read_sound_state(journal: Journal) -> State:
    """With every event checked as an audit checks it."""
    notebook = Notebook(journal)
    for _ in notebook.read():
        pass
    return notebook.state


def collect_seldom() -> None:
    """For a process that only reads runs: nearly all that it builds is kept."""
    gc.set_threshold(100_000)
