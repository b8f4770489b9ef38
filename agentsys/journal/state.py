"""A run's state: the fold of its events. A live run, a resume and a report all use this one.

It keeps no text and no files of the past, only the `seq` of the events that hold them. Events are
matched by `type`, which is several times as quick as by class.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator

from atoll.agentsys.journal import events
from atoll.agentsys.journal.events import TYPES, Entry, Event
from atoll.agentsys.journal.folder import is_live
from atoll.agentsys.journal.history import Commit, History
from atoll.agentsys.journal.island import Agent, Island, PastTurn, Turn
from atoll.agentsys.journal.spending import Spending
from atoll.agentsys.journal.store import Journal, short_name
from atoll.islands.policy import Move
from atoll.tasks.spec import SpecError

SETUP = frozenset({"prepared", "sandbox", "resume", "rescore", "hint", "stop", "winner"})
TALK = frozenset({"prompt", "reply", "tool_result", "compaction", "workspace", "verdict"})
_RESULTS = set(TYPES) - TALK - {"decision", "turn_end", "migration"}


class State:
    def __init__(self, start: events.Started, journal: Journal) -> None:
        self._journal = journal
        self.start = start
        self.seq = 1
        """Of the latest event applied."""
        self.task = start.task
        self.spec = start.task.spec
        self.system: str | None = None
        """The agents' system prompt; None until the task is prepared."""
        self.sandbox: str | None = None
        self.elapsed = 0.0
        self.islands = [Island(number) for number in range(self.spec.search.islands)]
        self.history = History(self.spec, journal)
        self.spending = Spending()
        self.past_turns: list[PastTurn] = []
        self.turns = 0
        self.agents = 0
        self.analyses = 0
        self.evaluations = 0
        self.hints: list[events.Hinted] = []
        self.last_hint = 0
        self.outputs: dict[str, str] = {}
        """The hashes of clipped tool outputs, by the name under which agents may read them."""
        self.verdicts: defaultdict[str, list[events.Judged]] = defaultdict(list)
        """By program: those paid for by an evaluation that has not finished."""
        self.stop: events.Stopped | None = None
        self.conclusion: events.Concluded | None = None

    @staticmethod
    def first_event(journal: Journal) -> events.Started:
        first = journal.first()
        if first is None or not isinstance(first.event, events.Started):
            raise SpecError(f"{journal.path} is damaged: its first event is missing.")
        return first.event

    @classmethod
    def at_start(cls, journal: Journal) -> "State":
        return cls(cls.first_event(journal), journal)

    @classmethod
    def read(cls, journal: Journal) -> "State":
        state = cls.at_start(journal)
        for _ in state.follow():
            pass
        return state

    @classmethod
    def read_results(cls, journal: Journal) -> "State":
        """Scores and spending, without turns or agents.

        If the run's process is gone, its unanswered requests count as spent.
        """
        live, state = is_live(journal.path.parent), cls.at_start(journal)
        for _ in state.follow(types=_RESULTS):
            pass
        state.elapsed = max(state.elapsed, journal.elapsed())
        if not live:
            state.spending = state.spending.if_killed()
        return state

    @property
    def winner(self) -> Commit | None:
        """Until one has been picked, the best so far."""
        history = self.history
        return history.commits[self.conclusion.commit] if self.conclusion else history.best

    def follow(self, last: int | None = None, types: Collection[str] = ()) -> Iterator[Entry]:
        """Apply each stored event that is new to this state, and then yield it.

        With `types`, only what follows from those is right.
        """
        journal = self._journal
        if types and journal.has_gaps():
            types = ()  # to come upon the first gap, and name it
        for entry in journal.entries(self.seq, last, types=types):
            if not types and entry.seq != self.seq + 1:
                raise journal.damaged_at(entry.seq)
            try:
                self.apply(entry)
            except LookupError:
                raise journal.damaged_at(entry.seq) from None
            yield entry

    def apply(self, entry: Entry) -> None:
        seq, _, elapsed, event = entry
        # A hint comes from another process, so it may be heard out of order.
        if seq > self.seq:
            self.seq = seq
        if elapsed > self.elapsed:
            self.elapsed = elapsed
        if event.type in SETUP:
            self._apply_to_setup(seq, event)
        else:
            self._apply_to_totals(seq, event)
        if event.island is not None:
            self._apply_to_island(self.islands[event.island], seq, event)

    def _apply_to_setup(self, seq: int, event: Event) -> None:
        match event.type:
            case "prepared":
                self.task, self.spec, self.system = event.task, event.task.spec, event.system
                self.history = History(self.spec, self._journal)
            case "sandbox":
                self.sandbox = event.kind
            case "resume":
                self.spec, self.stop = event.spec, None
            case "rescore":
                self.task, self.conclusion = event.task, None
                self.spec = self.spec.model_copy(update={"data": event.task.spec.data})
                self.history.clear_ranks()
            case "hint":
                self.hints.append(event)
                self.last_hint = seq
            case "stop":
                self.stop = event
            case "winner":
                self.conclusion = event

    def _apply_to_totals(self, seq: int, event: Event) -> None:
        match event.type:
            case "request":
                self.spending.unbilled[seq] = event
            case "bill":
                self.spending.settle(event)
            case "analysis":
                self.analyses += 1
            case "tool_result" if event.whole:
                self.outputs[short_name(event.whole)] = event.whole
            case "verdict":
                self.verdicts[event.program].append(event)
            case "evaluation":
                self.evaluations += 1
                self.verdicts.pop(event.program, None)
            case "commit":
                self._add_commit(seq, event)
            case "regrade":
                self.history.regrade(seq, event)

    def _add_commit(self, seq: int, event: events.Committed) -> None:
        turn = None if event.island is None else self.islands[event.island].turn
        workspace_seq, usd = turn.agent.workspace_seq if turn else seq, self.spending.total.usd
        self.history.add(seq, event, elapsed=self.elapsed, usd=usd, workspace_seq=workspace_seq)
        self.conclusion = None

    def _apply_to_island(self, island: Island, seq: int, event: Event) -> None:
        if island.turn:
            island.turn.apply(seq, event)
        match event.type:
            case "decision":
                self._begin_turn(island, seq, event)
            case "turn_end" if island.turn:
                self._end_turn(island, island.turn, event.cost)
            case "commit":
                island.commits += 1
            case "migration":
                island.offers = event.offered
                island.offered.update(event.offered)

    def _begin_turn(self, island: Island, seq: int, event: events.Decided) -> None:
        if island.agent is None or island.agent.id != event.agent:
            origin = self.history.commits[event.assignment.commit]
            if event.assignment.move is Move.FORK:
                island.agent = self._fork(event.agent, origin)
            else:
                island.agent = Agent(event.agent, origin.id, origin.event.files, origin.seq)
            self.agents += 1
        island.turn = Turn(self.turns, seq, event.assignment, island.agent)
        self.turns += 1

    def _fork(self, number: int, origin: Commit) -> Agent:
        journal = self._journal
        files = journal.event(origin.workspace_seq, events.Listed).files
        agent = Agent(number, origin.id, files, origin.workspace_seq, origin.conversation)
        if seq := origin.notebook_seq:
            agent.notebook, agent.notebook_seq = journal.event(seq, events.Compacted).notebook, seq
        return agent

    def _end_turn(self, island: Island, turn: Turn, cost: float) -> None:
        agent = turn.agent
        for number in turn.commits:
            commit = self.history.commits[number]
            commit.conversation, commit.notebook_seq = agent.last_message, agent.notebook_seq
        self.past_turns.append(PastTurn(turn.seq, cost, tuple(turn.commits)))
        island.turn = None
        if not turn.commits:
            island.agent = None
