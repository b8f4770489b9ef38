"""What `tree` remembers of a run: its ideas, its agents, and what its turns have yielded."""

from dataclasses import dataclass, field
from math import inf

from atoll.islands.scale import share

FIRST_GROWTH = 0.2
"""What an idea is assumed to do until it shows otherwise."""
GAIN_WEIGHT = 0.7
"""How far each gain moves an idea's growth toward its own size."""
MISS_DECAY = 0.95
"""Most turns miss, even on a good idea, so one miss says little."""


@dataclass(slots=True)
class Spending:
    turns: int = 0
    cost: float = 0.0

    def add(self, cost: float) -> None:
        self.turns += 1
        self.cost += cost

    def relative_to(self, whole: "Spending") -> float:
        """Mean cost of a turn here over that in the whole, counting two ordinary turns as well."""
        if not whole.cost:
            return 1.0
        return (self.cost / whole.cost * whole.turns + 2) / (self.turns + 2)


@dataclass(slots=True)
class Odds:
    """How often a kind of turn has improved its idea. It starts from eight imagined tries."""

    gains: int
    tries: int = 8

    def add(self, gained: bool) -> None:
        self.gains += gained
        self.tries += 1

    def after(self, misses: int) -> float:
        """The chance of a gain after so many misses. The rarer gains are, the less a miss says."""
        return 1 / (self.tries / self.gains + misses / 3)


@dataclass(slots=True, eq=False)
class Idea:
    """A subtree of the start: one new agent's commits, and those of all its forks."""

    best_commit: int
    tip: int
    """The latest commit of an agent that holds the best."""
    origin: float
    """What its progress is measured from: the start, or its first score if that is lower."""
    best: float = -inf
    growth: float = FIRST_GROWTH
    """The recent size of its gains, each as a share of all its progress."""
    failed_forks: int = 0
    """Forks at the best commit that did not beat it."""
    dry_turns: int = 0
    """Its turns since that commit."""
    has_led: bool = False
    spending: Spending = field(default_factory=Spending)

    def gain(self, commit: int, fitness: float) -> None:
        if self.best == -inf:
            self.origin = min(self.origin, fitness)
        else:
            # Rounded, so that the float error of a shifted or scaled score decides nothing.
            size = round(1 - share(self.best, self.origin, fitness), 6)
            self.growth += GAIN_WEIGHT * (size - self.growth)
        self.best_commit, self.best = commit, fitness
        self.failed_forks = self.dry_turns = 0

    def miss(self) -> None:
        self.growth *= MISS_DECAY
        self.dry_turns += 1

    def standing(self) -> tuple[float, int]:
        """A sort key: the best first, and the earlier on a tie."""
        return -self.best, self.best_commit


@dataclass(slots=True)
class AgentState:
    """An agent as one of its commits left it."""

    idea: Idea
    best: float = -inf
    misses: int = 0
    """Turns since it last beat its own best."""

    @property
    def situation(self) -> str:
        if self.best < self.idea.best:
            return "behind"
        return "missed" if self.misses else "gained"

    def after(self, fitness: float | None) -> "AgentState":
        if fitness is not None and fitness > self.best:
            return AgentState(self.idea, fitness)
        return AgentState(self.idea, self.best, self.misses + 1)
