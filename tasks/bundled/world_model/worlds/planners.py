"""Chooses actions by trying them in a simulator: MCTS for discrete ones, and else CEM."""

import itertools
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np

from .model import Array

HOLDS = (1, 1, 4, 16)
"""For how many steps random play may keep to one action."""


class Actions(NamedTuple):
    """A box of actions, with its ends included. One of integers is discrete."""

    low: Array
    high: Array

    @property
    def are_discrete(self) -> bool:
        return self.low.dtype.kind == "i"

    def sample(self, rng: np.random.Generator) -> Array:
        if self.are_discrete:
            return np.asarray(rng.integers(self.low, self.high, endpoint=True))
        return np.asarray(rng.uniform(self.low, self.high))

    def choices(self) -> Array:
        ranges = map(range, self.low.flat, (self.high + 1).flat)
        return np.array(list(itertools.product(*ranges))).reshape(-1, *self.low.shape)


class Simulator(Protocol):
    def restart(self) -> None:
        """Go back to the state that is being planned from."""

    def step(self, action: Array) -> tuple[float, bool]:
        """Return the reward, and whether the episode has ended."""


@dataclass
class Node:
    """A series of actions from the root."""

    visits: int = 0
    best: float = -math.inf
    children: dict[int, "Node"] = field(default_factory=dict)


@dataclass
class Mcts:
    """A new tree for each step. It takes the model to be exact, so a node is worth its best."""

    actions: Actions
    rng: np.random.Generator
    simulations: int = 25
    horizon: int = 100
    exploration: float = 1.0
    discount: float = 0.99

    def __post_init__(self) -> None:
        self._choices = list(self.actions.choices())
        self._best: list[int] = []

    def plan(self, simulator: Simulator) -> Array:
        # What is left of the last step's best plan competes too, so a good find is never lost.
        best = self._completed(self._best[1:])
        highest = lowest = self._value(best, simulator)
        root = Node()
        for _ in range(self.simulations):
            moves, path = self._descend(root, spread=highest - lowest)
            moves = self._completed(moves)
            value = self._value(moves, simulator)
            if value > highest:
                best, highest = moves, value
            lowest = min(lowest, value)
            for node in path:
                node.visits, node.best = node.visits + 1, max(node.best, value)
        self._best = best
        return np.array([self._choices[best[0]]])

    def _value(self, moves: list[int], simulator: Simulator) -> float:
        return _return_of(map(self._choices.__getitem__, moves), simulator, self.discount)

    def _completed(self, moves: list[int]) -> list[int]:
        """Random moves up to the horizon. Some rollouts repeat each, to travel further."""
        rollout = self.rng.integers(len(self._choices), size=self.horizon)
        rollout = rollout.repeat(self.rng.choice(HOLDS))[: self.horizon]
        return [*moves, *rollout.tolist()][: self.horizon]

    def _descend(self, root: Node, spread: float) -> tuple[list[int], list[Node]]:
        """Follow the upper confidence bounds to an untried action, and add its node."""
        moves, path = [], [root]
        while len(path[-1].children) == len(self._choices):
            parent = path[-1]
            reach = self.exploration * (spread or 1) * math.sqrt(math.log(parent.visits))
            bounds = {m: n.best + reach / math.sqrt(n.visits) for m, n in parent.children.items()}
            moves.append(max(bounds, key=bounds.__getitem__))
            path.append(parent.children[moves[-1]])
        untried = [move for move in range(len(self._choices)) if move not in path[-1].children]
        moves.append(untried[self.rng.integers(len(untried))])
        return moves, [*path, path[-1].children.setdefault(moves[-1], Node())]


@dataclass
class Cem:
    """Fits a Gaussian to the best tenth of its plans, and plays the start of the best of all."""

    actions: Actions
    rng: np.random.Generator
    plans: int = 100
    iterations: int = 4
    horizon: int = 20
    replan: int = 10
    """Steps between plans."""

    def __post_init__(self) -> None:
        self._centre = np.array([(self.actions.low + self.actions.high) / 2] * self.horizon)
        self._best = self._centre

    def plan(self, simulator: Simulator) -> Array:
        low, high = self.actions
        best = mean = np.concatenate([self._best[self.replan :], self._centre])[: self.horizon]
        deviation = (high - low) / 2
        for _ in range(self.iterations):
            plans = self.rng.normal(mean, deviation, (self.plans, *mean.shape)).clip(low, high)
            plans[0] = best
            returns = np.array([_return_of(plan, simulator) for plan in plans])
            elites = plans[np.argsort(-returns)[: max(self.plans // 10, 2)]]
            best, mean, deviation = elites[0], elites.mean(axis=0), elites.std(axis=0)
        self._best = best
        return best[: self.replan]


def planner_for(actions: Actions, options: Mapping[str, Any], seed: int) -> Mcts | Cem:
    """Its `plan` returns the next few actions to play."""
    kind = Mcts if actions.are_discrete else Cem
    return kind(actions, np.random.default_rng(seed), **options)


def _return_of(plan: Iterable[Array], simulator: Simulator, discount: float = 1.0) -> float:
    simulator.restart()
    total, weight = 0.0, 1.0
    for action in plan:
        reward, done = simulator.step(action)
        total += weight * reward
        weight *= discount
        if done:
            break
    return total
