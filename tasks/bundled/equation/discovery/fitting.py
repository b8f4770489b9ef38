"""Finds an equation's constants with no starting values. The same input gives the same fit."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from atoll import Rejected

from . import starts
from .centring import Centred
from .descent import Problem
from .expression import Array, Node, predict

SEARCH_ROWS = 256
POLISH_ROWS = 4096
MAX_ROUNDS = 20
MAX_IDLE_ROUNDS = 8
EXACT = 1e-22
"""An NMSE that only rounding explains."""


class Fit(NamedTuple):
    equation: Node
    params: Array

    def residuals(self, rows: Array) -> Array:
        return np.asarray(rows[0] - predict(self.equation, rows[1:], self.params))

    def mse(self, rows: Array) -> float:
        with np.errstate(all="ignore"):
            return float(np.mean(self.residuals(rows) ** 2))


def fit(equation: Node, rows: Array, seed: int = 0, rounds: int = MAX_ROUNDS) -> Fit:
    """Search on a sample of `rows`, which hold the target and then the inputs; polish on all."""
    problem, centred = Problem(equation, rows), Centred(equation, rows[1:])
    with np.errstate(all="ignore"):
        found = (
            list(map(centred.as_written, _Search(centred.equation, rows, seed).run(rounds)))
            if problem.searched
            else [np.ones(problem.width)]
        )
    for point in found:
        fitted = polish(Fit(equation, point), rows, steps=8 if len(rows[0]) > POLISH_ROWS else 300)
        if np.isfinite(fitted.mse(rows)):
            return fitted
    raise Rejected(
        "No constants were found that make the equation finite on every training row. Look for a "
        "division by zero, an overflow, or a root, power or log of a negative number."
    )


def polish(start: Fit, rows: Array, steps: int, tolerance: float = 1e-11) -> Fit:
    """Descend to the nearest minimum."""
    centred = Centred(start.equation, rows[1:])
    with np.errstate(all="ignore"):
        point = centred.as_centred(start.params)
        points, _ = Problem(centred.equation, rows).descend(point[None], steps, tolerance)
        return Fit(start.equation, centred.as_written(points[0]))


def sample(rows: Array, count: int) -> Array:
    """About `count` rows, with each column's extremes, where an equation is likeliest to fail."""
    if rows.shape[1] <= count:
        return rows
    drawn = np.random.default_rng(0).choice(rows.shape[1], count, replace=False)
    return rows.take(np.unique([*drawn, *rows.argmin(axis=1), *rows.argmax(axis=1)]), axis=1)


class _Search:
    def __init__(self, equation: Node, rows: Array, seed: int) -> None:
        rows = sample(rows, POLISH_ROWS)
        self._wide = Problem(equation, rows)
        self._narrow = Problem(equation, sample(rows, SEARCH_ROWS))
        self._frequencies = list(starts.frequencies(equation, rows[1:]))
        self._thresholds = starts.thresholds(equation)
        self._rng = np.random.default_rng(seed)
        self._unknowns = len(self._wide.searched)
        self._found: list[tuple[float, Array]] = []

    def run(self, rounds: int) -> list[Array]:
        """Return minima, the best first. More unknowns get more starts and more patience."""
        exact = EXACT * self._wide.target.var()
        least, idle = np.inf, 0
        for _ in range(rounds):
            for points in self._starts(is_fresh=idle < 2):
                self._explore(points)
            self._place_jumps()
            error = self._found[0][0] if self._found else np.inf
            least, idle = error, 0 if error < least * (1 - 1e-6) else idle + 1
            if error <= exact or idle >= min(max(1, 2 * self._unknowns - 2), MAX_IDLE_ROUNDS):
                break
        return [point for _, point in self._found[:5]]

    def _starts(self, is_fresh: bool) -> Iterator[Array]:
        count = min(128 * 2**self._unknowns, 1536)
        yield starts.draw(self._narrow, count, self._rng)
        if self._found and self._unknowns > 1:
            yield starts.vary(self._narrow, self._found[0][1], count // 2, self._rng)
        if self._found and self._unknowns > 2 and is_fresh:
            yield starts.swaps(self._narrow, self._found[0][1])
        for frequency in self._frequencies if is_fresh else ():
            around = self._found[0][1] if self._found else np.ones(self._wide.width)
            yield frequency.scan(self._narrow, around, self._rng)

    def _explore(self, points: Array) -> None:
        if not len(points):
            return
        points, _ = self._ranked(*self._narrow.project(points), min(12 * self._unknowns, 48))
        if not len(points):
            return
        points, errors = self._ranked(*self._narrow.descend(points, 25, 1e-5), len(points))
        distinct = points[np.diff(errors, prepend=-np.inf) > 1e-3 * errors][:4]
        if not len(distinct):
            return
        # A sample can put minima in the wrong order, so more rows pick the one to polish.
        self._keep_best(*self._wide.descend(distinct, 4, 1e-5))

    def _place_jumps(self) -> None:
        for _ in range(2 * len(self._thresholds) if self._found else 0):
            points = starts.nudges(self._found[0][1], self._thresholds, 128, self._rng)
            self._keep_best(*self._wide.project(points))

    def _keep_best(self, points: Array, errors: Array) -> None:
        points, _ = self._ranked(points, errors, 1)
        if len(points):
            points, errors = self._ranked(*self._wide.descend(points, 60, 1e-8), 1)
            self._found += zip(errors, points, strict=True)
            self._found.sort(key=lambda minimum: minimum[0])

    def _ranked(self, points: Array, errors: Array, keep: int) -> tuple[Array, Array]:
        order = np.argsort(errors, kind="stable")[: 8 * keep]
        order = order[np.isfinite(errors[order])]
        for frequency in self._frequencies:
            order = order[~frequency.is_aliased(self._narrow, points[order]).astype(bool)]
        return points[order[:keep]], errors[order[:keep]]
