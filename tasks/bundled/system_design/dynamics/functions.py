"""The functions that remember nothing. The simulator supplies any parameter named `t` or `dt`."""

import math
from bisect import bisect_right
from collections.abc import Callable

from .model import Points

INTERPOLATIONS = ("linear", "extrapolate", "step")


def lookup(points: Points, interpolation: str) -> Callable[[float], float]:
    xs, ys = zip(*points, strict=True)
    last = len(xs) - 1
    extends, steps = interpolation == "extrapolate", interpolation == "step"

    def look_up(x: float) -> float:
        if x != x:
            return x
        left = bisect_right(xs, x) - 1
        near = 0 if left < 0 else left
        if steps or not (extends or 0 <= left < last):
            return float(ys[near])
        left = near - 1 if near == last else near
        run = xs[left + 1] - xs[left]
        return float(
            ys[near] + (x - xs[near]) * (ys[left + 1] - ys[left]) / run if run else ys[near]
        )

    return look_up


def step(t: float, dt: float, height: float, at: float) -> float:
    # Half a step of slack, so that an event falls on the step nearest to it.
    return height if t + dt / 2 > at else 0.0


def ramp(t: float, slope: float, begin: float, end: float = math.inf) -> float:
    return slope * (min(t, end) - begin) if t > begin else 0.0


def pulse(
    t: float, dt: float, begin: float, width: float, every: float = 0.0, end: float = math.inf
) -> float:
    since = t + dt / 2 - begin
    if since <= 0 or t - dt / 2 >= end:
        return 0.0
    phase = since % every or every if every > 0 else since
    return float(phase <= max(width, dt))


def safe_divide(a: float, b: float, otherwise: float = 0.0, tiny: float = 0.0) -> float:
    return a / b if b and abs(b) >= tiny else otherwise


def log(x: float, base: float = math.e) -> float:
    return math.log(x, base)


_PLAIN = "exp log10 sqrt sin cos tan asin acos atan sinh cosh tanh lgamma fmod"

FUNCTIONS: dict[str, Callable[..., float]] = {
    **{name: getattr(math, name) for name in _PLAIN.split()},
    **{function.__name__: function for function in (step, ramp, pulse, safe_divide, log)},
    "abs": abs,
    "min": min,
    "max": max,
    "clip": lambda x, low, high: min(max(x, low), high),
    # Floats throughout, because Python's integers can grow without bound.
    "floor": lambda x: float(math.floor(x)),
    "ceil": lambda x: float(math.ceil(x)),
    "trunc": lambda x: float(math.trunc(x)),
}
