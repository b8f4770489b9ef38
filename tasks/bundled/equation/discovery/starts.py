"""Where to start looking for constants of which nothing is known."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from .descent import Problem
from .expression import (
    COMPARISONS,
    INPUT,
    PARAM,
    WAVES,
    Array,
    Node,
    compute,
    indices,
    predict,
    walk,
)

MAX_SCAN_RADIANS = 8000
SCAN_STEP_RADIANS = 1.5


def draw(problem: Problem, count: int, rng: np.random.Generator) -> Array:
    """Draw each constant from a mix of any size at all, and of the sizes that the data suggest."""
    shape = (count, problem.width)
    inputs = problem.inputs[indices(problem.equation, INPUT) or [0]]
    which = rng.integers(len(inputs), size=shape)
    seen = inputs[which, rng.integers(inputs.shape[1], size=shape)]
    span = np.ptp(inputs, axis=1)[which]
    sign = np.where(rng.random(shape) < 0.65, 1.0, -1.0)

    def spread(low: float, high: float) -> Array:
        return sign * 10 ** rng.uniform(low, high, shape)

    kinds = [
        spread(-7, 7),
        spread(-1, 1),
        spread(-1, 1),
        seen * np.where(rng.random(shape) < 0.8, 1.0, -1.0),
        span * spread(-2, 1),
        spread(-1, 2) / span,
        spread(-1, 1.5) * np.abs(seen) ** rng.choice([-3, -2, -1, -1, 1, 2], shape),
        spread(-1, 1) * np.abs(problem.target).max() ** rng.choice([-1, 1, 1], shape),
    ]
    return np.nan_to_num(np.choose(rng.integers(len(kinds), size=shape), kinds), nan=1.0)


def vary(problem: Problem, best: Array, count: int, rng: np.random.Generator) -> Array:
    """Redraw a few constants of the best point, which finds one term while the others hold."""
    redrawn = rng.random((count, problem.width)) < rng.uniform(0.1, 0.6, (count, 1))
    redrawn[np.arange(count), rng.choice(problem.searched, count)] = True
    return np.where(redrawn, draw(problem, count, rng), best)


def swaps(problem: Problem, best: Array) -> Array:
    """Exchange two constants, for when one term has taken the part that suits another."""
    pairs = list(combinations(problem.searched, 2))
    points = np.tile(best, (len(pairs), 1))
    for point, (first, second) in zip(points, pairs, strict=True):
        point[first], point[second] = best[second], best[first]
    return points


def thresholds(equation: Node) -> list[int]:
    """The parameters that place a jump. Their derivative is zero, so no descent moves them."""
    jumps = [node for node in walk(equation) if node.op in (*COMPARISONS, "sign")]
    return sorted({index for jump in jumps for index in indices(jump, PARAM)})


def nudges(best: Array, params: list[int], count: int, rng: np.random.Generator) -> Array:
    points = np.tile(best, (count, 1))
    shares = rng.choice([-1, 1], count) * 10 ** rng.uniform(-4, 0, count)
    points[np.arange(count), rng.choice(params, count)] *= 1 + shares
    return points


class Frequency(NamedTuple):
    """A parameter that multiplies or divides the angle of a wave."""

    param: int
    power: int
    angle: Node
    nyquist: float
    """Radians over the data. A faster wave would look the same as a slower one."""
    reach: float
    """Radians over the data, up to which it is worth scanning."""

    def is_aliased(self, problem: Problem, points: Array) -> Array:
        angles = compute(self.angle, problem.inputs, list(points.T[:, :, None]))[0]
        return np.asarray(np.ptp(angles, axis=-1) > self.nyquist)

    def scan(self, problem: Problem, best: Array, rng: np.random.Generator) -> Array:
        """Return `best` with this frequency at every value, since only a near one descends."""
        radians = np.arange(rng.uniform(0.5, SCAN_STEP_RADIANS), self.reach, SCAN_STEP_RADIANS)
        unit = _turn(self.angle, problem.inputs, best, self.param, 1.0, 2.0**self.power)
        points = np.tile(best, (len(radians), 1))
        for other in indices(self.angle, PARAM):
            if _is_phase(self.angle, problem.inputs, best, other):
                points[:, other] = rng.uniform(-np.pi, np.pi, len(points))
        points[:, self.param] = (radians / unit) ** self.power
        return points


def frequencies(equation: Node, inputs: Array) -> Iterator[Frequency]:
    anywhere = np.linspace(1.1, 1.9, max(indices(equation, PARAM)) + 1)
    angles = [node.args[0] for node in walk(equation) if node.op in WAVES]
    for angle in dict.fromkeys(angles):
        for param in indices(angle, PARAM):
            if _is_phase(angle, inputs, anywhere, param):
                continue
            low, high = (_turn(angle, inputs, anywhere, param, a, 2 * a) for a in (1.0, 2.0))
            for power in (1, -1):
                if low > 0 and np.isclose(high / low, 2.0**power):
                    yield Frequency(param, power, angle, *_limits(inputs[indices(angle, INPUT)]))


def _limits(inputs: Array) -> tuple[float, float]:
    nyquist = np.inf
    if len(inputs) == 1 and len(gaps := np.diff(np.unique(inputs))):
        nyquist = np.pi * gaps.sum() / gaps.min()
    # Uneven rows can show a wave that is faster than their mean spacing.
    return nyquist, min(nyquist, 2 * np.pi * inputs.shape[1], MAX_SCAN_RADIANS)


def _shift(angle: Node, inputs: Array, point: Array, param: int, old: float, new: float) -> Array:
    before, after = point.copy(), point.copy()
    before[param], after[param] = old, new
    return predict(angle, inputs, after) - predict(angle, inputs, before)


def _turn(angle: Node, inputs: Array, point: Array, param: int, old: float, new: float) -> float:
    """How many radians the wave gains over the data when a parameter changes."""
    return float(np.ptp(_shift(angle, inputs, point, param, old, new)))


def _is_phase(angle: Node, inputs: Array, point: Array, param: int) -> bool:
    shift = _shift(angle, inputs, point, param, 1.0, 2.0)
    return bool(np.ptp(shift) <= 1e-6 * np.abs(shift).max())
