"""CEDAR's tree search. Each selection gives several children to the commit of most worth,

    min(S, cap + cap_per_depth * depth) + alpha * sqrt(ln(cp + 1) / (cv + 1)) + gamma * depth,

where S is its score in points, and cv and cp count its children and its parent's.
docs/scheduling.md says where this differs from the paper.
"""

import tomllib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from itertools import chain, islice
from math import ceil, inf, log, sqrt
from random import Random

from sortedcontainers import SortedList

from atoll.islands.policies.params import count, number
from atoll.islands.policy import START, Assignment, Move, Outcome, Setting

STRATEGIES: dict[str, str] = tomllib.loads(
    files(__package__).joinpath("cedar_strategies.toml").read_text(encoding="utf-8")
)
LEADERS = 4
"""How many of the run's best commits head the tree context."""


@dataclass(slots=True)
class Node:
    parent: int | None
    depth: int
    points: float
    fitness: float
    children: list[int] = field(default_factory=list)


class Cedar:
    """The defaults are the paper's, except `tau`, `points` and `context`, which it leaves open."""

    def __init__(
        self,
        setting: Setting,
        *,
        alpha: float = 1.0,
        gamma: float = 2.0,
        tau: int = 10,
        children: int = 5,
        points: float = 20.0,
        cap: float = 10.0,
        cap_per_depth: float = 2.5,
        context: int = 24,
    ) -> None:
        self._alpha = number("alpha", alpha, 1000)
        self._gamma = number("gamma", gamma, 1000)
        self._tau = count("tau", tau, 1, 1000)
        self._children = count("children", children, 1, 1000)
        self._points = number("points", points, 1000)
        self._cap = number("cap", cap, 1000)
        self._cap_per_depth = number("cap_per_depth", cap_per_depth, 1000)
        self._context = count("context", context, 0, 100)
        self._selections_at_once = ceil(setting.islands / self._children)
        self._nodes: dict[int, Node] = {}
        self._expandable: SortedList[tuple[float, float, int]] = SortedList()
        self._leaders: list[int] = []
        self._unfinished = Counter[int]()  # the children so far of each selection under way
        self._add(START, None, setting.start)

    def ask(
        self, idle: Sequence[int], running: Sequence[Assignment], rng: Random
    ) -> Assignment | None:
        in_flight = Counter(turn.commit for turn in running)
        under_way = self._unfinished + in_flight
        commit = next((c for c, begun in under_way.items() if begun % self._children), None)
        if commit is None and under_way.total() < self._selections_at_once * self._children:
            commit = self._select(in_flight)
        if commit is None:
            return None
        node, strategy = self._nodes[commit], rng.choice(list(STRATEGIES))
        return Assignment(
            idle[0],
            Move.NEW,
            commit,
            instruction=f"Strategy: {strategy}. {STRATEGIES[strategy]}",
            references=self._references(commit),
            reasons={
                "strategy": strategy,
                "worth": self._worth(commit, in_flight),
                "points": node.points,
                "depth": node.depth,
                "children": self._expansions(commit, in_flight),
            },
        )

    def tell(self, assignment: Assignment, outcome: Outcome) -> None:
        if outcome.commit is None:
            return
        parent = outcome.parent
        if parent == assignment.commit:
            self._unfinished[parent] += 1
            if self._unfinished[parent] == self._children:
                del self._unfinished[parent]
        family = self._family(parent)
        for standing in self._standings(family, Counter()):
            self._expandable.remove(standing)
        self._nodes[parent].children.append(outcome.commit)
        self._expandable.update(self._standings(family, Counter()))
        self._add(outcome.commit, parent, outcome)

    def _add(self, commit: int, parent: int | None, outcome: Outcome) -> None:
        depth = 0 if parent is None else self._nodes[parent].depth + 1
        points = min(self._points * outcome.score, self._cap + self._cap_per_depth * depth)
        fitness = -inf if outcome.fitness is None else outcome.fitness
        self._nodes[commit] = Node(parent, depth, points, fitness)
        self._expandable.update(self._standings([commit], Counter()))
        ranked = sorted([*self._leaders, commit], key=lambda c: -self._nodes[c].fitness)
        self._leaders = ranked[:LEADERS]

    def _select(self, in_flight: Counter[int]) -> int | None:
        """Turns in flight count as children, which moves only their own families in the order."""
        moved = {relative for commit in in_flight for relative in self._family(commit)}
        unmoved = (standing for standing in self._expandable if standing[-1] not in moved)
        best = min([*self._standings(list(moved), in_flight), *islice(unmoved, 1)], default=None)
        return best[-1] if best else None

    def _standings(
        self, commits: Sequence[int], in_flight: Counter[int]
    ) -> list[tuple[float, float, int]]:
        """Sort keys, for those not retired. A tie, as at the cap, goes to the better score."""
        return [
            (-self._worth(commit, in_flight), -self._nodes[commit].fitness, commit)
            for commit in commits
            if self._expansions(commit, in_flight) < self._tau
        ]

    def _worth(self, commit: int, in_flight: Counter[int]) -> float:
        node = self._nodes[commit]
        cv = self._expansions(commit, in_flight)
        cp = 0 if node.parent is None else self._expansions(node.parent, in_flight)
        return node.points + self._alpha * sqrt(log(cp + 1) / (cv + 1)) + self._gamma * node.depth

    def _expansions(self, commit: int, in_flight: Counter[int]) -> int:
        return len(self._nodes[commit].children) + in_flight[commit]

    def _family(self, commit: int) -> list[int]:
        """The commits whose worth changes when this one gains a child."""
        return [commit, *self._nodes[commit].children]

    def _references(self, commit: int) -> tuple[int, ...]:
        """The tree context, with what matters most first, since the engine cuts it to fit."""
        node = self._nodes[commit]
        parent = [] if node.parent is None else [node.parent]
        latest = islice(reversed(self._nodes), self._context + 1)
        wanted = dict.fromkeys(chain(self._leaders, parent, reversed(node.children), latest))
        return tuple(other for other in wanted if other != commit)[: self._context]
