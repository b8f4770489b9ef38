"""What a model does, as figures that are worked out here so that no reader has to."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from .language import Model, Record, Variable
from .words import percent_change, signed

Array: TypeAlias = NDArray[np.float64]
Series: TypeAlias = tuple[Array, Array]
"""Times and values."""

SWING = 0.05
"""Of a variable's range: a smaller move is no turn."""
LOOKS = 400
"""Points of a trajectory in which turns are counted."""


def _turns(_: Array, values: Array) -> float:
    points = values[:: -(-len(values) // LOOKS)].tolist()
    least, count, direction = SWING * (max(points) - min(points)), 0, 0
    low = high = points[0]
    for value in points:
        low, high = min(low, value), max(high, value)
        rises, falls = value - low > least, high - value > least
        if (rises and direction <= 0) or (falls and direction >= 0):
            count += direction != 0
            direction, low, high = 1 if rises and direction <= 0 else -1, value, value
    return count


MEASURES: dict[str, Callable[[Array, Array], float]] = {
    "first": lambda _, values: float(values[0]),
    "final": lambda _, values: float(values[-1]),
    "mean": lambda _, values: float(values.mean()),
    "peak": lambda _, values: float(values.max()),
    "peak_time": lambda time, values: float(time[values.argmax()]),
    "lowest": lambda _, values: float(values.min()),
    "sd": lambda _, values: float(values.std()),
    "turns": _turns,
}
"""Each takes the times and a variable's values."""

UNSCALED = ("peak_time", "turns")


def measure(name: str, variable: str, runs: Sequence[Record]) -> float:
    return float(np.mean([MEASURES[name](run.time, run.columns[variable]) for run in runs]))


def compared(
    variable: str, before: Sequence[Record], after: Sequence[Record], names: Sequence[str]
) -> str:
    """Such as `final 3 -> 6 (+100%); turns 1 (same)`."""
    if variable not in after[0].columns:
        return "removed"
    parts = []
    for name in names:
        old, new = measure(name, variable, before), measure(name, variable, after)
        change = "" if name in UNSCALED else f" ({signed(percent_change(old, new))})"
        figures = f"{old:.5g} (same)" if old == new else f"{old:.5g} -> {new:.5g}{change}"
        parts.append(f"{name} {figures}")
    return "; ".join(parts)


def foremost(model: Model, named: Sequence[str], most: int) -> list[Variable]:
    """The variables that matter most: those named, then the stocks, then the other helpers."""
    stocks = [v.name for v in model.recorded if v.kind == "stock"]
    helpers = [v.name for v in model.recorded if v.kind == "helper"]
    names = list(dict.fromkeys([*named, *stocks, *helpers])) or [model.recorded[0].name]
    return [model.variables[name] for name in names[:most]]
