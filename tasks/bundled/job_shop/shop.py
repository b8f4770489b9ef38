"""The shop that `params` describe, and the jobs that come to it."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from atoll.tasks.runtime.params import require_param

Seed: TypeAlias = int | tuple[int, ...]

BLOCK = 500
WHOLE_NUMBERS = {
    "machines": (2, 100),
    "min_operations": (1, 50),
    "max_operations": (1, 50),
    "min_time": (1, 1_000_000),
    "max_time": (1, 1_000_000),
    "warm_up": (0, 20_000),
    "jobs": (1, 20_000),
    "replications": (1, 1000),
}
MAX_SCENARIOS = 100
MAX_DUE_FACTOR = 1000
MIN_UTILIZATION = 0.01


@dataclass(frozen=True)
class Scenario:
    utilization: float
    due_factor: float


class Shop:
    machines: int
    min_operations: int
    max_operations: int
    min_time: int
    max_time: int
    warm_up: int
    jobs: int
    replications: int

    def __init__(self, scenarios: Any, **sizes: Any) -> None:
        for name, (low, high) in WHOLE_NUMBERS.items():
            value = sizes[name]
            holds = type(value) is int and low <= value <= high
            require_param(name, value, holds, f"a whole number from {low} to {high:,}")
            setattr(self, name, value)
        for least, most in (("min_operations", "max_operations"), ("min_time", "max_time")):
            holds = sizes[least] <= sizes[most]
            require_param(most, sizes[most], holds, f"at least {least} ({sizes[least]})")
        listed = isinstance(scenarios, list) and 1 <= len(scenarios) <= MAX_SCENARIOS
        what = f"a list of 1 to {MAX_SCENARIOS} pairs, such as [[0.85, 2], [0.95, 4]]"
        require_param("scenarios", scenarios, listed, what)
        self.scenarios = [_scenario(f"scenarios.{i}", pair) for i, pair in enumerate(scenarios)]

    @property
    def most_jobs(self) -> int:
        """A simulation that sees this many arrive has a rule that starves some job."""
        return max(50_000, 5 * (self.warm_up + self.jobs))

    def mean_gap(self, scenario: Scenario) -> float:
        work = (self.min_operations + self.max_operations) * (self.min_time + self.max_time) / 4
        return work / (self.machines * scenario.utilization)

    def describe(self) -> str:
        pairs = ", ".join(f"({s.utilization:g}, {s.due_factor:g})" for s in self.scenarios)
        return (
            f"The shop has {self.machines} machines. A job has {self.min_operations} to "
            f"{self.max_operations} operations, and each takes a whole time from {self.min_time} "
            f"to {self.max_time}; both are uniform. Its first machine is any, and each later one "
            "is any but the one before. Gaps between arrivals are exponential, with a mean of "
            f"(a job's mean work) / ({self.machines} * utilization). "
            "`due` is `arrival + due_factor * total_work`.\n"
            f"The scenarios, as (utilization, due_factor), are {pairs}. Each is simulated on the "
            f"same {self.replications} seeds. The first {self.warm_up} jobs warm the shop up and "
            f"the next {self.jobs} are measured. Jobs keep arriving until those have all "
            f"finished, and the commit fails if that takes {self.most_jobs} arrivals."
        )


class Orders:
    """The jobs of one seed, which every scenario shares. They are drawn as they are needed."""

    def __init__(self, shop: Shop, seed: Seed) -> None:
        self.gaps: NDArray[np.float64] = np.empty(0)
        """Between arrivals, with a mean of 1."""
        self.lengths = self.machines = self.times = np.empty(0, np.int64)
        self._shop = shop
        self._rng = np.random.default_rng(seed)

    def draw(self, jobs: int) -> None:
        """Have at least this many."""
        blocks = [(self.gaps, self.lengths, self.machines, self.times)]
        blocks += [self._block() for _ in range(len(self.gaps), jobs, BLOCK)]
        columns = (np.concatenate(column) for column in zip(*blocks, strict=True))
        self.gaps, self.lengths, self.machines, self.times = columns

    def _block(self) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any], NDArray[Any]]:
        shop = self._shop
        gaps = self._rng.standard_exponential(BLOCK)
        lengths = self._rng.integers(shop.min_operations, shop.max_operations + 1, BLOCK)
        # Job by job, the paper draws a first machine, the steps to the others, then the times.
        # One call with a range for each draw takes the same numbers from the generator.
        repeats = np.column_stack([np.ones_like(lengths), lengths - 1, lengths]).ravel()
        kinds = np.tile([0, 1, 2], BLOCK).repeat(repeats)
        lows = np.array([0, 1, shop.min_time])
        highs = np.array([shop.machines, shop.machines, shop.max_time + 1])
        drawn = self._rng.integers(lows[kinds], highs[kinds])
        steps, firsts = drawn[kinds < 2], lengths.cumsum() - lengths
        walked = steps.cumsum()
        machines = (walked - (walked - steps)[firsts].repeat(lengths)) % shop.machines
        return gaps, lengths, machines, drawn[kinds == 2]


def _scenario(name: str, pair: Any) -> Scenario:
    numbers = isinstance(pair, list) and all(type(value) in (int, float) for value in pair)
    wanted = "[utilization, due factor], as in [0.85, 2]"
    require_param(name, pair, numbers and len(pair) == 2, wanted)
    utilization, due_factor = pair
    stable = MIN_UTILIZATION <= utilization < 1
    wanted = f"a utilization from {MIN_UTILIZATION} to below 1"
    require_param(f"{name}.0", utilization, stable, wanted)
    within = 0 <= due_factor <= MAX_DUE_FACTOR
    require_param(f"{name}.1", due_factor, within, f"a due factor from 0 to {MAX_DUE_FACTOR}")
    return Scenario(utilization, due_factor)
