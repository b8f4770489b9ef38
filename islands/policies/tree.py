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
from atoll.islands.policies.params import number
from atoll.islands.policy import START, Assignment, Move, Outcome, Setting

CURIOSITY = 0.1
"""Over its turns, what an idea is worth when it has stopped growing."""
LEADER = 2.0
"""Only the leader's gains raise the record at once."""
AT_HAND = 3.0
"""An idle island's own idea is preferred, so that agents get turns in a row to show their worth."""
RESTART_DECAY = 1.3
"""How fast one more idea loses its appeal."""
TURNS_PER_ISLAND = 30
"""The length of run that focus is paced for, unless the budget is smaller."""
FORK_WEIGHT = 1.6
"""Times the success rate of forks. Where gains are rare, an agent needs what its misses taught."""
SHORTLIST = 16
"""How many leading ideas, and idle islands, one decision weighs. This keeps its time flat."""


class Tree:
    """Scores enter only by order and by ratios of differences, so their units do not matter."""

    def __init__(
        self, setting: Setting, focus: float = 7.0, restarts: float = 11.0, thrift: float = 0.5
    ) -> None:
        self._full_focus = number("focus", focus, 100)
        self._restarts = number("restarts", restarts, 1_000_000)
        self._thrift = number("thrift", thrift, 10)
        self._horizon = min(setting.commits or inf, TURNS_PER_ISLAND * setting.islands)
        self._start = inf if setting.start.fitness is None else setting.start.fitness
        self._ideas: SortedKeyList[Idea, tuple[float, int]] = SortedKeyList(key=Idea.standing)
        self._agents: dict[int, AgentState] = {}
        self._tips: dict[int, int] = {}  # by island, for those that have an agent
        self._odds = {"missed": Odds(4), "behind": Odds(2), "fork": Odds(4)}
        self._spending = {move: Spending() for move in Move}
        self._total = Spending()
        self._leaders = 0  # ideas that have held the record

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
        return self._move(idea, island, running, reasons)

    def tell(self, assignment: Assignment, outcome: Outcome) -> None:
        opens_turn = outcome.parent == assignment.commit
        move = assignment.move if opens_turn else Move.CONTINUE
        self._spending[Move.NEW if outcome.parent == START else move].add(outcome.cost)
        self._total.add(outcome.cost)
        self._tips.pop(assignment.island, None)
        if outcome.parent != START:
            before = self._agents[outcome.parent]
        elif outcome.commit is not None:
            before = AgentState(Idea(outcome.commit, outcome.commit, self._start))
            self._ideas.add(before.idea)
        else:
            return
        after, idea = before.after(outcome.fitness), before.idea
        if opens_turn:
            self._learn(str(assignment.reasons.get("option")), outcome.parent, after)
        idea.spending.add(outcome.cost)
        if outcome.commit is None:
            idea.miss()
            self._agents[outcome.parent] = after
        else:
            self._tips[assignment.island] = outcome.commit
            self._file(outcome.commit, after)

    def _learn(self, option: str, parent: int, agent: AgentState) -> None:
        gained = agent.best > agent.idea.best
        if option in self._odds:
            self._odds[option].add(gained)
        if option == "fork" and parent == agent.idea.best_commit and not gained:
            agent.idea.failed_forks += 1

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
        if is_record and not idea.has_led:
            self._leaders += 1
            idea.has_led = True

    def _focus(self) -> float:
        """How much rank counts. It rises through the run, and falls as the leader runs dry."""
        if not self._ideas:
            return 0.0
        leader, turns = self._ideas[0], self._total.turns
        dryness = leader.dry_turns / (leader.spending.turns + 1)
        return self._full_focus * turns / (turns + 2 * self._horizon) * (1 - dryness)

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

    def _move(
        self, idea: Idea, island: int, running: Sequence[Assignment], reasons: dict[str, float]
    ) -> Assignment:
        """Let one of the idea's agents go on, or fork afresh at its best commit."""
        busy = [turn.commit for turn in running]
        agents = {}
        if self._idea_at(self._tips.get(island)) is idea:
            agents[self._tips[island]] = Move.CONTINUE
        if idea.tip not in busy:
            # A fork at an agent's last commit wakes it, on whichever island is free.
            agents.setdefault(idea.tip, Move.FORK)
        chances = {tip: self._chance_of_going_on(tip, move) for tip, move in agents.items()}
        go_on = max(chances.values(), default=0.0)
        fork = self._chance_of_fork(idea, busy.count(idea.best_commit))
        why: dict[str, float | str] = {**reasons, "continue_chance": go_on, "fork_chance": fork}
        gained = [tip for tip in agents if self._agents[tip].situation == "gained"]
        if fork > go_on and not gained:
            why["option"] = "fork"
            return Assignment(island, Move.FORK, idea.best_commit, digest=True, reasons=why)
        tip = max(gained or chances, key=chances.__getitem__)
        why["option"] = self._agents[tip].situation
        return Assignment(island, agents[tip], tip, reasons=why)

    def _chance_of_going_on(self, tip: int, move: Move) -> float:
        agent = self._agents[tip]
        odds = self._odds.get(agent.situation)  # none for one that has just gained: it goes on
        return (odds.after(agent.misses) if odds else 1.0) / self._price(self._spending[move])

    def _chance_of_fork(self, idea: Idea, in_flight: int) -> float:
        odds = self._odds["fork"]
        weight = FORK_WEIGHT * odds.after(0) / self._rank(idea)
        chance = odds.after(idea.failed_forks + in_flight)
        return weight * chance / self._price(self._spending[Move.FORK])

    def _price(self, spending: Spending) -> float:
        return float(spending.relative_to(self._total) ** self._thrift)

    def _rank(self, idea: Idea) -> int:
        return self._ideas.bisect_key_left(idea.standing()) + 1

    def _idea_at(self, commit: int | None) -> Idea | None:
        return self._agents[commit].idea if commit else None
