"""A run's state: the fold of its events. A live run, a resume and a report all use this one."""

from collections import defaultdict
from collections.abc import Iterator

from atoll.agentsys.journal import events
from atoll.agentsys.journal.events import Entry, Event
from atoll.agentsys.journal.folder import is_live
from atoll.agentsys.journal.history import Commit, History, Moment
from atoll.agentsys.journal.island import Agent, Island, Turn
from atoll.agentsys.journal.spending import Spending
from atoll.agentsys.journal.store import Journal, short_name
from atoll.islands.policy import Move
from atoll.tasks.spec import SpecError


class State:
    def __init__(self, start: events.Started) -> None:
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
        self.history = History(self.spec)
        self.spending = Spending()
        self.past_turns: list[Turn] = []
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
    def read(cls, journal: Journal) -> "State":
        state = cls(cls.first_event(journal))
        for _ in state.follow(journal):
            pass
        return state

    @classmethod
    def read_settled(cls, journal: Journal) -> "State":
        """For a report: if the run's process is gone, its unanswered requests count as spent."""
        live = is_live(journal.path.parent)
        state = cls.read(journal)
        for bill in [] if live else state.spending.lost():
            state.spending.settle(bill)
        return state

    @property
    def winner(self) -> Commit | None:
        """Until one has been picked, the best so far."""
        history = self.history
        return history.commits[self.conclusion.commit] if self.conclusion else history.best

    def follow(self, journal: Journal) -> Iterator[Entry]:
        """Apply each stored event that is new to this state, and then yield it."""
        for entry in journal.entries(after=self.seq):
            try:
                if entry.seq != self.seq + 1:
                    raise LookupError
                self.apply(entry)
            except LookupError:
                raise SpecError(
                    f"{journal.path} is damaged: event {entry.seq} does not follow from the rest."
                ) from None
            yield entry

    def apply(self, entry: Entry) -> None:
        seq, event = entry.seq, entry.event
        self.seq = max(self.seq, seq)
        self.elapsed = max(self.elapsed, entry.elapsed)
        self._apply_to_setup(seq, event)
        self._apply_to_totals(seq, event)
        if event.island is not None:
            self._apply_to_island(self.islands[event.island], seq, event)

    def _apply_to_setup(self, seq: int, event: Event) -> None:
        match event:
            case events.Prepared():
                self.task, self.spec, self.system = event.task, event.task.spec, event.system
                self.history = History(self.spec)
            case events.Opened():
                self.sandbox = event.kind
            case events.Resumed():
                self.spec, self.stop = event.spec, None
            case events.Rescored():
                self.task, self.conclusion = event.task, None
                self.spec = self.spec.model_copy(update={"data": event.task.spec.data})
                self.history.regrade(event.grades)
            case events.Hinted():
                self.hints.append(event)
                self.last_hint = seq
            case events.Stopped():
                self.stop = event
            case events.Concluded():
                self.conclusion = event

    def _apply_to_totals(self, seq: int, event: Event) -> None:
        match event:
            case events.Requested():
                self.spending.unbilled[seq] = event
            case events.Billed():
                self.spending.settle(event)
            case events.Analysed():
                self.analyses += 1
            case events.Answered(whole=str(digest)):
                self.outputs[short_name(digest)] = digest
            case events.Judged():
                self.verdicts[event.program].append(event)
            case events.Evaluated():
                self.evaluations += 1
                self.verdicts.pop(event.program, None)
            case events.Committed():
                turn = None if event.island is None else self.islands[event.island].turn
                self.history.add(event, Moment(seq, self.elapsed, self.spending.total.usd), turn)
                self.conclusion = None

    def _apply_to_island(self, island: Island, seq: int, event: Event) -> None:
        if island.turn:
            island.turn.apply(seq, event)
        match event:
            case events.Decided():
                self._begin_turn(island, seq, event)
            case events.TurnEnded() if island.turn:
                self._end_turn(island, island.turn, event.cost)
            case events.Committed():
                island.commits += 1
            case events.Migrated():
                island.offers = event.offered
                island.offered.update(event.offered)

    def _begin_turn(self, island: Island, seq: int, event: events.Decided) -> None:
        if island.agent is None or island.agent.id != event.agent:
            origin = self.history.commits[event.assignment.commit]
            if event.assignment.move is Move.FORK:
                past = origin.conversation, origin.notebook
                island.agent = Agent(event.agent, origin.id, origin.workspace, *past)
            else:
                island.agent = Agent(event.agent, origin.id, origin.event.files, None)
            self.agents += 1
        island.turn = Turn(self.turns, seq, event.assignment, island.agent)
        self.turns += 1

    def _end_turn(self, island: Island, turn: Turn, cost: float) -> None:
        for number in turn.commits:
            commit = self.history.commits[number]
            commit.conversation, commit.notebook = turn.agent.last_message, turn.agent.notebook
        turn.cost = cost
        self.past_turns.append(turn)
        island.turn = None
        if not turn.commits:
            island.agent = None
