"""Runs a policy as the engine does, on simulated agents and a simulated clock."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from heapq import heappop, heappush
from math import inf
from random import Random

from atoll.islands.policy import START, Assignment, Move, Outcome, Policy, Setting
from atoll.islands.scale import Scale
from benchmarks.scheduler.agents import Agent
from benchmarks.scheduler.landscapes import Landscape

TURN_TIMES = (1.0, 1.5, 3.0)  # each island's median
TURN_TIME_SPREAD = 0.5
MIGRATION_INTERVAL = 3
COST_GROWTH, COMPACTED_AT = 0.05, 20  # a turn costs more as the conversation grows, up to a point
FORK_COST = 1.5  # a fork may find its prompt no longer cached


@dataclass
class Result:
    curve: list[float] = field(default_factory=list)
    """After each commit, the true quality of the commit that looked best."""
    cost: float = 0.0
    time: float = 0.0


class Simulation:
    def __init__(
        self, build: Callable[[Setting], Policy], landscape: Landscape, seed: str, commits: int
    ) -> None:
        self._landscape, self._commits = landscape, commits
        # Apart, so that every policy meets the same ideas in the same order.
        self._ideas, self._luck, self._clock, self._choices = (
            Random(f"{seed} {use}") for use in ("ideas", "luck", "clock", "choices")
        )
        self._scale = Scale(None)
        start = Outcome(START, START, 0.0, self._scale.add(0.0), 0.0)
        self.policy = build(Setting(len(TURN_TIMES), commits, start))
        self._agents: dict[int, Agent] = {}  # as each commit left its maker
        self._worked_from: set[int] = set()
        self._tips = [START] * len(TURN_TIMES)
        self._made = [0] * len(TURN_TIMES)
        self._champions: dict[int, Agent] = {}  # each island's best
        self._running: list[tuple[float, int, Assignment, bool]] = []
        self._best = (0.0, 0.0)  # score, and true quality
        self._result = Result()

    def run(self) -> Result:
        self._fill()
        while self._running:
            self._result.time, _, assignment, rethink = heappop(self._running)
            self._finish(assignment, rethink)
            self._fill()
        return self._result

    def _fill(self) -> None:
        while len(self._result.curve) + len(self._running) < self._commits:
            running = [assignment for _, _, assignment, _ in self._running]
            busy = {assignment.island for assignment in running}
            idle = [island for island in range(len(TURN_TIMES)) if island not in busy]
            if not idle or not (assignment := self.policy.ask(idle, running, self._choices)):
                return
            self._begin(assignment)

    def _begin(self, assignment: Assignment) -> None:
        island, commit = assignment.island, assignment.commit
        assert assignment.move != Move.CONTINUE or commit == self._tips[island]
        rethink = self._rethinks(assignment)
        self._worked_from.add(commit)
        took = TURN_TIMES[island] * self._clock.lognormvariate(0, TURN_TIME_SPREAD)
        heappush(self._running, (self._result.time + took, island, assignment, rethink))

    def _rethinks(self, turn: Assignment) -> bool:
        """Whether it may leave a rut: it sees what its siblings tried, or writes afresh."""
        has_siblings = turn.commit in self._worked_from
        if turn.move != Move.NEW or turn.commit == START:
            return turn.move == Move.FORK and turn.digest and has_siblings
        rewrites = turn.view is not None and turn.view.lines is not None
        return rewrites or (bool(turn.references) and has_siblings)

    def _finish(self, assignment: Assignment, rethink: bool) -> None:
        if assignment.commit == START:
            agent, cost = Agent.with_new_idea(self._landscape, self._ideas), 1.0
        elif assignment.move == Move.NEW:
            # It keeps the program's idea, but has no conversation to learn from or to pay for.
            agent, cost = replace(self._agents[assignment.commit], misses=0), 1.0
        else:
            agent = self._agents[assignment.commit]
            cost = 1 + COST_GROWTH * min(agent.turns, COMPACTED_AT)
            cost *= FORK_COST if assignment.move == Move.FORK else 1
        agent, quality, score = agent.work(self._landscape, self._luck, rethink)
        commit = len(self._result.curve) + 1
        self._agents[commit], self._tips[assignment.island] = agent, commit
        if score is not None and quality is not None:
            self._best = max(self._best, (score, quality))
        self._migrate(assignment.island, agent, score)
        self._result.curve.append(self._best[1])
        self._result.cost += cost
        outcome = Outcome(commit, assignment.commit, score, self._scale.add(score), cost)
        self.policy.tell(assignment, outcome)

    def _migrate(self, island: int, agent: Agent, score: float | None) -> None:
        champion = self._champions.get(island)
        if score is not None and score > (champion.score if champion else -inf):
            self._champions[island] = agent
        self._made[island] += 1
        if self._made[island] % MIGRATION_INTERVAL == 0:
            others = [best for home, best in self._champions.items() if home != island]
            agent.offer = max(others, key=lambda best: best.score, default=None)
