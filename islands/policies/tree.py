"""Tree search over commits, whose moves continue, fork or restart agents.

A turn goes to the idea of most worth,

    (growth + 0.1 / turns) / (rank ** focus * (1 + turns in flight) * cost ** thrift),

or to a restart, which competes as the idea of next rank. Within the idea it goes to the move
with the best chance of a gain for its cost. docs/scheduling.md explains each term.
"""

from collections import Counter
from collections.abc import Sequence
from math import inf
from random import Random

from sortedcontainers import SortedKeyList

from atoll.islands.policies.ideas import AgentState, Idea, Odds, Spending
from atoll.islands.policy import START, Assignment, Move, Outcome, Setting

CURIOSITY = 0.1
"""Over its turns, what an idea is worth when it has stopped growing."""
LEADER = 2.0
"""Only the leader's gains raise the record at once."""
AT_HAND = 3.0
"""An idle island's own idea is preferred, so that agents get turns in a row to show their worth."""
RESTART_DECAY = 1.3
"""How fast one more idea loses its appeal."""
TURNS_TO_FOCUS = 30
"""Per island."""
SHORTLIST = 16
"""How many leading ideas, and idle islands, one decision weighs. This keeps its time flat."""


class Tree:
    """Scores enter only by order and by ratios of differences, so their units do not matter."""

    def __init__(
        self, setting: Setting, focus: float = 3.0, restarts: float = 10.0, thrift: float = 0.5
    ) -> None:
        self._full_focus = _within("focus", focus, 100)
        self._restarts = _within("restarts", restarts, 1_000_000)
        self._thrift = _within("thrift", thrift, 10)
        self._horizon = min(setting.commits or inf, TURNS_TO_FOCUS * setting.islands)
        self._start = inf if setting.start.fitness is None else setting.start.fitness
        self._ideas: SortedKeyList[Idea, tuple[float, int]] = SortedKeyList(key=Idea.standing)
        self._agents: dict[int, AgentState] = {}
        self._tips: dict[int, int] = {}  # by island, for those that have an agent
        self._odds = {Move.CONTINUE: Odds(), Move.FORK: Odds()}
        self._spending = {move: Spending() for move in Move}
        self._total = Spending()
        self._leaders = 0  # ideas that have held the record
        self._record_turn = 0

    def ask(self, idle: Sequence[int], running: Sequence[Assignment], rng: Random) -> Assignment:
        focus = self._focus()
        in_flight = Counter(self._idea_at(turn.commit) for turn in running)
        at_hand = {island: self._idea_at(self._tips.get(island)) for island in idle[:SHORTLIST]}
        worths = {
            idea: self._worth(idea, focus, in_flight[idea], idea in at_hand.values())
            for idea in (*self._ideas.islice(stop=SHORTLIST), *at_hand.values())
            if idea
        }
        idea = max(worths, key=worths.__getitem__, default=None)
        restart = self._restart_worth(focus, in_flight[None])
        reasons = {"focus": focus, "restart_worth": restart, "worth": worths[idea] if idea else 0.0}
        spare = min(at_hand, key=lambda island: worths[own] if (own := at_hand[island]) else -inf)
        if idea is None or restart > worths[idea]:
            return Assignment(spare, Move.NEW, START, digest=True, reasons=reasons)
        island = next((island for island, own in at_hand.items() if own is idea), spare)
        reasons |= {"rank": self._rank(idea), "growth": idea.growth, "in_flight": in_flight[idea]}
        reasons |= {"turns": idea.spending.turns, "cost": idea.spending.relative_to(self._total)}
        return self._move_within(idea, island, running, reasons)

    def tell(self, assignment: Assignment, outcome: Outcome) -> None:
        move = _move_behind(assignment, outcome)
        self._total.add(outcome.cost)
        self._spending[move].add(outcome.cost)
        self._tips.pop(assignment.island, None)
        if outcome.parent != START:
            before = self._agents[outcome.parent]
        elif outcome.commit is not None:
            before = AgentState(Idea(outcome.commit, outcome.commit, self._start))
            self._ideas.add(before.idea)
        else:
            return
        after, idea = before.after(outcome.fitness), before.idea
        gained = after.best > before.best
        # An agent that has just gained always goes on, so such turns say nothing of the choice.
        if move == Move.FORK or (move == Move.CONTINUE and before.misses):
            self._odds[move].add(gained)
        if move == Move.FORK and outcome.parent == idea.best_commit and not gained:
            idea.failed_forks += 1
        idea.spending.add(outcome.cost)
        if outcome.commit is None:
            idea.miss()
            self._agents[outcome.parent] = after
        else:
            self._tips[assignment.island] = outcome.commit
            self._file(outcome.commit, after)

    def _file(self, commit: int, agent: AgentState) -> None:
        self._agents[commit], idea = agent, agent.idea
        if agent.best >= idea.best:
            idea.tip = commit
        if agent.best <= idea.best:
            idea.miss()
            return
        is_record = agent.best > self._ideas[0].best
        self._ideas.remove(idea)
        idea.gain(commit, agent.best)
        self._ideas.add(idea)
        if is_record:
            self._record_turn = self._total.turns
            self._leaders += not idea.has_led
            idea.has_led = True

    def _focus(self) -> float:
        """How much rank counts. It rises through the run, and falls while a record stands."""
        turns = self._total.turns
        progress = min(1, turns / self._horizon)
        return self._full_focus * progress * (self._record_turn + 1) / (turns + 1)

    def _worth(self, idea: Idea, focus: float, in_flight: int, at_hand: bool) -> float:
        rank = self._rank(idea)
        promise = idea.growth + CURIOSITY / idea.spending.turns
        promise *= (LEADER if rank == 1 else 1) * (AT_HAND if at_hand else 1)
        return promise * float(rank**-focus) / (1 + in_flight) / self._price(idea.spending)

    def _restart_worth(self, focus: float, in_flight: int) -> float:
        rank = self._spending[Move.NEW].turns + in_flight + 1
        promise = self._restarts * (self._leaders + 1) / rank
        fading = float(rank ** -(focus + RESTART_DECAY))
        return promise * fading / self._price(self._spending[Move.NEW])

    def _move_within(
        self, idea: Idea, island: int, running: Sequence[Assignment], reasons: dict[str, float]
    ) -> Assignment:
        """Let an agent that holds the idea's best go on, or fork one afresh at that commit."""
        busy = Counter(turn.commit for turn in running)
        forks = idea.failed_forks + busy[idea.best_commit]
        fork = self._odds[Move.FORK].after(forks) / self._rank(idea)
        fork /= self._price(self._spending[Move.FORK])
        holders = [(Move.FORK, idea.tip)] if not busy[idea.tip] else []
        own = self._tips.get(island)
        if own and self._agents[own].idea is idea and self._agents[own].best == idea.best:
            holders.insert(0, (Move.CONTINUE, own))
        go_on, move, commit = max(
            ((self._chance_of_going_on(move, tip), move, tip) for move, tip in holders),
            key=lambda option: option[0],
            default=(0.0, Move.FORK, idea.best_commit),
        )
        reasons = reasons | {"continue_chance": go_on, "fork_chance": fork}
        if go_on > fork:
            return Assignment(island, move, commit, reasons=reasons)
        return Assignment(island, Move.FORK, idea.best_commit, digest=True, reasons=reasons)

    def _chance_of_going_on(self, move: Move, tip: int) -> float:
        misses = self._agents[tip].misses
        chance = self._odds[Move.CONTINUE].after(misses) if misses else 1.0
        return chance / self._price(self._spending[move])

    def _price(self, spending: Spending) -> float:
        return float(spending.relative_to(self._total) ** self._thrift)

    def _rank(self, idea: Idea) -> int:
        return self._ideas.bisect_key_left(idea.standing()) + 1

    def _idea_at(self, commit: int | None) -> Idea | None:
        return self._agents[commit].idea if commit else None


def _move_behind(assignment: Assignment, outcome: Outcome) -> Move:
    """A fork with no digest only wakes an agent that had lost its island, so it continues."""
    if outcome.parent == START:
        return Move.NEW
    afresh = assignment.digest and outcome.parent == assignment.commit
    return Move.FORK if afresh else Move.CONTINUE


def _within(name: str, value: object, most: int) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= most:
        raise ValueError(f"{name} must be a number from 0 to {most:,}, not {value!r}.")
    return float(value)
