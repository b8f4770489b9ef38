"""Least squares from many starting points at once, by variable projection.

Parameters that enter linearly are solved for exactly, so only the others have to be searched.
A batch of points is an array with a row for each point and a column for each parameter.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from .expression import PARAM, SUMS, Array, Node, compute, indices

CELLS_AT_ONCE = 32_768
"""Points times rows in one step. Larger arrays would fall out of the processor's cache."""
RIDGE = 1e-13


class Problem:
    """An equation with rows to fit. `rows` holds the target, then one line for each input."""

    def __init__(self, equation: Node, rows: Array) -> None:
        self.equation = equation
        self.target: Array = rows[0]
        self.inputs: Array = rows[1:]
        self.used = indices(equation, PARAM)
        self.width = max(self.used, default=-1) + 1
        self.linear = _linear_params(equation, self.used)
        self.searched = [index for index in self.used if index not in self.linear]

    def project(self, points: Array) -> tuple[Array, Array]:
        """Return the points with their best linear parameters, and their mean squared errors."""
        step = max(1, CELLS_AT_ONCE // len(self.target))
        parts = [self._project(points[at : at + step]) for at in range(0, len(points), step)]
        return np.concatenate([p for p, _ in parts]), np.concatenate([e for _, e in parts])

    def descend(self, points: Array, steps: int, tolerance: float) -> tuple[Array, Array]:
        """Take Levenberg-Marquardt steps, until one gains less than `tolerance` of the error."""
        points, errors = self.project(points)
        damping = np.full(len(points), 1e-3 if len(points) > 1 else 1e-6)
        moving = np.flatnonzero(np.isfinite(errors))
        is_damped = np.isin(self.used, self.searched)
        for _ in range(steps if self.searched else 0):
            if not len(moving):
                break
            trial = points[moving]
            residuals, slopes = self._linearise(list(trial.T[:, :, None]), self.used, len(trial))
            slopes[~np.isfinite(slopes)] = 0
            trial[:, self.used] += _solve(slopes, residuals, damping[moving, None] * is_damped)
            trial, new = self.project(trial)
            old = errors[moving]
            gained = new < old
            points[moving[gained]], errors[moving[gained]] = trial[gained], new[gained]
            damping[moving] *= np.where(gained, 0.15, 8.0)
            moving = moving[(np.abs(old - new) > tolerance * old) & (damping[moving] < 1e5)]
        return points, errors

    def _project(self, points: Array) -> tuple[Array, Array]:
        points = points.copy()
        params = [np.float64(0) if k in self.linear else p[:, None] for k, p in enumerate(points.T)]
        residuals, basis = self._linearise(params, self.linear, len(points))
        if self.linear:
            points[:, self.linear] = solved = _solve(basis, residuals, np.zeros(basis.shape[:2]))
            residuals = residuals - (solved[:, None] @ basis)[:, 0]
        errors = np.einsum("pr,pr->p", residuals, residuals) / len(self.target)
        return points, np.where(np.isfinite(errors), errors, np.inf)

    def _linearise(self, params: list[Any], by: Sequence[int], count: int) -> tuple[Array, Array]:
        value, slopes = compute(self.equation, self.inputs, params, by)
        matrix = np.empty((count, len(by), len(self.target)))
        for column, index in enumerate(by):
            matrix[:, column] = slopes.get(index, 0.0)
        return np.broadcast_to(self.target - value, (count, len(self.target))), matrix


def _solve(columns: Array, residuals: Array, damping: Array) -> Array:
    """Damped least squares for each point. Columns are scaled, so units do not matter."""
    gram = columns @ columns.transpose(0, 2, 1)
    norms = np.sqrt(np.einsum("pkk->pk", gram))
    usable = np.isfinite(norms).all(axis=1)
    scale: Array = np.where(norms > 0, 1 / norms, 0)
    solution: Array = np.full(scale.shape, np.nan)
    with suppress(np.linalg.LinAlgError):
        if len(columns) > 1:
            gram *= scale[:, :, None] * scale[:, None]
            gram[~usable] = 0
            gram += (damping + RIDGE)[:, None] * np.eye(scale.shape[1])
            moments = columns @ residuals[:, :, None] * scale[:, :, None]
            solution[:] = np.linalg.solve(gram, moments)[:, :, 0]
        elif usable[0] and np.isfinite(residuals).all():
            # A lone point is being polished, and the normal equations would lose half the digits.
            matrix = np.hstack([columns[0] * scale.T, np.diag(np.sqrt(damping[0]))])
            padded = np.concatenate([residuals[0], np.zeros(len(matrix))])
            solution = np.linalg.lstsq(matrix.T, padded, rcond=1e-14)[0][None]
    return solution * scale


def _linear_params(equation: Node, used: Sequence[int]) -> list[int]:
    """A large set of parameters in which the equation is linear, all at once."""
    clashes: dict[int, set[int]] = {index: set() for index in used}
    _note_clashes(equation, clashes)
    able = [index for index in used if index not in clashes[index]]

    def grown_from(first: int) -> list[int]:
        chosen: set[int] = set()
        for index in [first, *able] if first in able else able:
            if clashes[index].isdisjoint(chosen):
                chosen.add(index)
        return sorted(chosen)

    return max(map(grown_from, used), key=len, default=[])


def _note_clashes(node: Node, clashes: dict[int, set[int]]) -> set[int]:
    """Return its parameters. Two clash in a product; one that enters nonlinearly, with itself."""
    if node.op == PARAM:
        return {int(node.value)}
    inner = [_note_clashes(arg, clashes) for arg in node.args]
    if node.op == "multiply":
        for ours, theirs in (inner, inner[::-1]):
            for index in ours:
                clashes[index] |= theirs
    elif node.op not in (*SUMS, "negative"):
        for index in set[int]().union(
            *{"divide": inner[1:], "where": inner[:1]}.get(node.op, inner)
        ):
            clashes[index].add(index)
    return set[int]().union(*inner)
