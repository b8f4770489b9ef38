"""What `gif-mcts` remembers of a run: its tree, and what it expects of each action."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from atoll.islands.policies.actions import Action


@dataclass(slots=True, eq=False)
class Node:
    """A program together with the chain of fixes that led to it, since they share one value."""

    parent: "Node | None"
    action: Action
    """The one that began the chain."""
    commit: int
    """The latest of the chain."""
    prefix: int
    """How many of the program's first lines are the node's state."""
    lines: int | None = None
    buggy: bool = False
    fixes: int = 0
    visits: int = 0
    value: float = 0.0
    open_children: "list[Node]" = field(default_factory=list)
    """Those that offer an action."""
    tried: Counter[Action] = field(default_factory=Counter)
    """All its children, counted by action."""
    _totals: defaultdict[Action, float] = field(default_factory=lambda: defaultdict(float))

    def local_value(self, action: Action) -> float | None:
        """The mean value of its children by that action."""
        return self._totals[action] / self.tried[action] if self.tried[action] else None

    def revalue(self, value: float) -> None:
        if self.parent:
            self.parent._totals[self.action] += value - self.value
        self.value = value

    def back_up(self, score: float | None) -> None:
        """Add a visit to each ancestor and, unless the program did not run, its score."""
        node = self.parent
        while node:
            node.visits += 1
            if score is not None:
                node.revalue(node.value + (score - node.value) / node.visits)
            node = node.parent


@dataclass(slots=True)
class Estimate:
    """What an untried action will score: a learned blend of its record here and everywhere."""

    overall: float
    """Its mean score in the whole tree, which begins as the prior."""
    count: float
    """The tries behind that mean, the prior's imagined ones included."""
    overall_weight: float = 0.5
    local_weight: float = 0.5

    def blend(self, local: float | None) -> float:
        weights = self.overall_weight + self.local_weight
        if local is None or not weights:
            return self.overall
        return (self.overall_weight * self.overall + self.local_weight * local) / weights

    def learn(self, local: float | None, score: float) -> None:
        """Take one gradient step on the squared error of the blend, then count the score."""
        self.count += 1
        if local is not None and (weights := self.overall_weight + self.local_weight):
            expected = self.blend(local)
            step = 2 * (expected - score) / weights / self.count
            self.overall_weight -= step * (self.overall - expected)
            self.local_weight -= step * (local - expected)
        self.overall += (score - self.overall) / self.count
