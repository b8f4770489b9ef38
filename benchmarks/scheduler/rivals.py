"""Schedulers from elsewhere, behind Atoll's policy interface."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import inf, log, sqrt
from random import Random

import numpy as np
import treequest

from atoll.islands.policy import START, Assignment, Move, Outcome, Setting


@dataclass
class _Arm:
    tip: int = START
    best: float = 0.0
    pulls: int = 0
    recent_pulls: float = 0.0
    recent_reward: float = 0.0


class IslandBandit:
    """UCB over fixed islands, with SkyDiscover's reward: recent gains as a share of the record.

    It waits when the island it wants is busy. Otherwise it could never favour one.
    """

    DECAY, FIRST_PULLS = 0.9, 3

    def __init__(self, setting: Setting, exploration: float = 1.41) -> None:
        self._arms = [_Arm() for _ in range(setting.islands)]
        self._exploration = exploration

    def ask(
        self, idle: Sequence[int], running: Sequence[Assignment], rng: Random
    ) -> Assignment | None:
        island = max(range(len(self._arms)), key=lambda i: (self._bound(self._arms[i]), i in idle))
        return Assignment(island, Move.CONTINUE, self._arms[island].tip) if island in idle else None

    def tell(self, assignment: Assignment, outcome: Outcome) -> None:
        assert outcome.commit is not None
        arm, reward = self._arms[assignment.island], 0.0
        if outcome.fitness is not None and outcome.fitness > arm.best:
            record = max(other.best for other in self._arms)
            reward = min(1.0, (outcome.fitness - arm.best) / (record + 1e-8))
            arm.best = outcome.fitness
        arm.tip = outcome.commit
        arm.pulls += 1
        arm.recent_pulls = self.DECAY * arm.recent_pulls + 1
        arm.recent_reward = self.DECAY * arm.recent_reward + reward

    def _bound(self, arm: _Arm) -> float:
        if arm.pulls < self.FIRST_PULLS:
            return inf
        total = sum(other.pulls for other in self._arms)
        bonus = self._exploration * sqrt(log(total + 1) / arm.pulls)
        return arm.recent_reward / arm.recent_pulls + bonus


class _Expander:
    """Turns "expand this commit" into the cheapest move that does so."""

    def __init__(self, setting: Setting) -> None:
        self._tips = [START] * setting.islands

    def expand(self, commit: int, idle: Sequence[int], **reasons: str) -> Assignment:
        for island in idle:
            if self._tips[island] == commit:
                return Assignment(island, Move.CONTINUE, commit, reasons=reasons)
        return Assignment(idle[0], Move.FORK, commit, digest=True, reasons=reasons)

    def note(self, assignment: Assignment, outcome: Outcome) -> int:
        assert outcome.commit is not None
        self._tips[assignment.island] = outcome.commit
        return outcome.commit


class Uct(_Expander):
    """UCT on rank scores, with a fixed number of children to a commit. Turns in flight count."""

    def __init__(self, setting: Setting, exploration: float = 1.41, width: int = 2) -> None:
        super().__init__(setting)
        self._exploration, self._width = exploration, width
        self._children: defaultdict[int, list[int]] = defaultdict(list)
        self._parents: dict[int, int] = {}
        self._visits: Counter[int] = Counter()
        self._total: defaultdict[int, float] = defaultdict(float)

    def ask(self, idle: Sequence[int], running: Sequence[Assignment], rng: Random) -> Assignment:
        pending = Counter(turn.commit for turn in running)
        node = START
        while (children := self._children[node]) and len(children) + pending[node] >= self._width:
            node = max(children, key=self._bound)
        return self.expand(node, idle)

    def tell(self, assignment: Assignment, outcome: Outcome) -> None:
        commit = self.note(assignment, outcome)
        self._parents[commit] = outcome.parent
        self._children[outcome.parent].append(commit)
        node: int | None = commit
        while node is not None:
            self._visits[node] += 1
            self._total[node] += outcome.score
            node = self._parents.get(node)

    def _bound(self, node: int) -> float:
        visits = self._visits[node]
        bonus = self._exploration * sqrt(log(self._visits[self._parents[node]]) / visits)
        return self._total[node] / visits + bonus


class AbMcts(_Expander):
    """TreeQuest's AB-MCTS-A, on rank scores or on the raw ones."""

    def __init__(self, setting: Setting, prior: str = "gaussian", ranks: bool = True) -> None:
        super().__init__(setting)
        self._search = treequest.ABMCTSA(prior)
        self._state = self._search.init_tree()
        self._ranks = ranks

    def ask(self, idle: Sequence[int], running: Sequence[Assignment], rng: Random) -> Assignment:
        np.random.seed(rng.getrandbits(32))  # TreeQuest draws from NumPy's global generator
        self._state, trial = self._search.ask(self._state, ["turn"])
        return self.expand(trial.parent_state or START, idle, trial=trial.trial_id)

    def tell(self, assignment: Assignment, outcome: Outcome) -> None:
        # Hardly any simulated quality passes 3, and TreeQuest wants scores from 0 to 1.
        score = outcome.score if self._ranks else min(max((outcome.fitness or 0) / 3, 0), 1)
        result = (self.note(assignment, outcome), score)
        self._state = self._search.tell(self._state, assignment.reasons["trial"], result)
