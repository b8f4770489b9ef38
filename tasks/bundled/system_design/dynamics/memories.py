"""The functions that carry something from one step to the next.

Each call in a model gets an object of its own. It is built at the start, `read` in every step, and
told to `advance` once all of that step's values are known. Each method is given the arguments of
the call that it names, and `dt` or `rng` if it names those. A parameter of `read` that defaults to
None is left out where to wait for it would close a loop.
"""

import math
from array import array
from random import Random
from statistics import NormalDist
from typing import Any

from .model import MAX_ORDER

_UNIT = NormalDist()


class Misuse(ValueError):
    """An argument that a function cannot work with. The message continues a variable's name."""


class Smooth:
    def __init__(self, dt: float, initial: float, order: float) -> None:
        self._dt = dt
        self._stages = [initial] * _stage_count(order)
        self._is_looped = False

    def read(self, x: float | None = None, time: float | None = None) -> float:
        self._is_looped = x is None
        return self._stages[-1] if x is None or time is None or time > 0 else x

    def advance(self, x: float, time: float) -> None:
        stages = self._stages
        if time <= 0:
            if self._is_looped:
                raise Misuse("smooths over no time inside a feedback loop")
            stages[:] = [x] * len(stages)
            return
        share = self._dt * len(stages) / time
        for index, level in enumerate(stages):
            stages[index] = level + share * (x - level)
            x = level


class MaterialDelay:
    def __init__(self, dt: float, time: float, initial: float, order: float) -> None:
        self._dt = dt
        count = _stage_count(order)
        self._stages = [initial * _positive(time) / count] * count

    def read(self, time: float) -> float:
        return self._stages[-1] * len(self._stages) / _positive(time)

    def advance(self, x: float, time: float) -> None:
        _drain(self._stages, x, [time] * len(self._stages), self._dt)


class DelayN:
    def __init__(self, dt: float, time: float, initial: float, order: float) -> None:
        self._dt = dt
        # A stage shorter than a step would oscillate.
        count = min(_stage_count(order), max(1, int(_positive(time) / dt + 1e-9)))
        self._stages = [initial * time / count] * count
        self._times = [time] * count

    def read(self) -> float:
        return self._stages[-1] * len(self._stages) / self._times[0]

    def advance(self, x: float, time: float) -> None:
        self._times = [_positive(time), *self._times[:-1]]
        _drain(self._stages, x, self._times, self._dt)


class Delay:
    def __init__(self, dt: float, initial: float) -> None:
        self._dt = dt
        self._initial = initial
        self._past = array("d")

    def read(self, time: float, x: float | None = None) -> float:
        past = self._past
        if time < 0:
            raise Misuse(f"has a negative delay time, {time:g},")
        position = len(past) - round(time / self._dt, 9)
        if position < 0 or (x is None and not past):
            return self._initial
        index, share = int(position), position % 1
        if position <= len(past) - 1:
            return past[index] + share * (past[index + 1] - past[index]) if share else past[index]
        if x is None:
            raise Misuse("has a delay shorter than dt inside a feedback loop")
        return past[index] + share * (x - past[index]) if share else x

    def advance(self, x: float) -> None:
        self._past.append(x)


class DelayFixed:
    def __init__(self, dt: float, time: float, initial: float) -> None:
        self._steps = max(1, math.floor(time / dt + 0.5 + 1e-9))
        self._initial = initial
        self._past = array("d")

    def read(self) -> float:
        return self._past[-self._steps] if len(self._past) >= self._steps else self._initial

    def advance(self, x: float) -> None:
        self._past.append(x)


class Initial:
    def __init__(self, x: float) -> None:
        self._value = x

    def read(self) -> float:
        return self._value

    def advance(self) -> None:
        pass


class Previous:
    def __init__(self, initial: float) -> None:
        self._value = initial

    def read(self) -> float:
        return self._value

    def advance(self, x: float) -> None:
        self._value = x


class SampleIf:
    def __init__(self, initial: float) -> None:
        self._held = initial

    def read(self, condition: float, x: float) -> float:
        return x if condition else self._held

    def advance(self, condition: float, x: float) -> None:
        self._held = self.read(condition, x)


class Trend:
    def __init__(self, dt: float, x: float, time: float, initial: float) -> None:
        self._dt = dt
        self._average = x / (1 + initial * time)

    def read(self, x: float, time: float) -> float:
        scale = _positive(time) * abs(self._average)
        return (x - self._average) / scale if scale else 0.0

    def advance(self, x: float, time: float) -> None:
        self._average += self._dt * (x - self._average) / time


class _Noise:
    """Draws a quantile, so that a change of parameters moves the values and keeps the luck."""

    def __init__(self, rng: Random) -> None:
        self._rng = rng
        self.advance()

    def advance(self) -> None:
        self._draw = self._rng.random()

    def _between(self, low: float, high: float) -> float:
        return low + (high - low) * self._draw


class Uniform(_Noise):
    def read(self, low: float, high: float) -> float:
        return self._between(low, high)


class Normal(_Noise):
    def read(self, mean: float, sd: float, low: float, high: float) -> float:
        if not sd:
            return min(max(mean, low), high)
        quantile = self._draw
        if low > -math.inf or high < math.inf:
            quantile = self._between(*(_UNIT.cdf((end - mean) / sd) for end in (low, high)))
        z = _UNIT.inv_cdf(min(max(quantile, 1e-300), 1 - 1e-16))
        return min(max(mean + sd * z, low), high)


class Exponential(_Noise):
    def read(self, mean: float, low: float, high: float) -> float:
        low = max(low, 0.0)
        return (
            low - mean * math.log1p(self._draw * math.expm1((low - high) / mean)) if mean else low
        )


def _drain(stages: list[float], inflow: float, times: list[float], dt: float) -> None:
    for index, level in enumerate(stages):
        outflow = level * len(stages) / times[index]
        stages[index] = level + dt * (inflow - outflow)
        inflow = outflow


def _stage_count(order: float) -> int:
    if not 1 <= order <= MAX_ORDER:
        raise Misuse(f"has an order of {order:g}, outside the limits of 1 and {MAX_ORDER},")
    return int(order)


def _positive(time: float) -> float:
    if time <= 0:
        raise Misuse(f"needs a time above 0, but has {time:g}")
    return time


# Each with its parameters as a model writes them. A default is a number or another parameter.
MEMORIES: dict[str, tuple[Any, str]] = {
    "smooth": (Smooth, "x, time, initial=x, order=1"),
    "material_delay": (MaterialDelay, "x, time, initial=x, order=1"),
    "delay_n": (DelayN, "x, time, initial=x, order=1"),
    "delay": (Delay, "x, time, initial=x"),
    "delay_fixed": (DelayFixed, "x, time, initial=x"),
    "previous": (Previous, "x, initial=x"),
    "trend": (Trend, "x, time, initial=0"),
    "sample_if": (SampleIf, "condition, x, initial=x"),
    "initial": (Initial, "x"),
    "normal": (Normal, "mean, sd, low=-inf, high=inf"),
    "uniform": (Uniform, "low, high"),
    "exponential": (Exponential, "mean, low=0, high=inf"),
}
