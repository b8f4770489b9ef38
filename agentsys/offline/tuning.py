"""Derivative-free search over a program's numbers, from the few trials in sight.

A probe moves some numbers. Later turns see that probe among the trials and follow its line to the
top, which finds the right scale and sign in a few steps whatever the first guess was.
"""

from collections.abc import Sequence
from random import Random
from typing import TypeAlias

import numpy as np

from atoll.agentsys.offline.genome import Genome, Vector

Step: TypeAlias = tuple[Vector, str]
"""New values for all numbers, and how they were chosen."""

MAX_MODELLED = 6
"""A quadratic in more numbers has more terms than there are trials in sight."""


class Landscape:
    """Trials of one skeleton, oldest first. A failure has a fitness of minus infinity."""

    def __init__(self, base: Genome, trials: Sequence[tuple[Genome, float]], rng: Random) -> None:
        self._base = base
        self._here = base.values
        self._points = np.array([trial.values for trial, _ in trials])
        self._fitness = np.array([fitness for _, fitness in trials])
        self._rng = rng

    def follow(self) -> Step | None:
        """Go on along the line of the latest trial, until its top has been found."""
        parent = self._parent(len(self._points) - 1)
        if parent is None or not np.isfinite(self._fitness[parent]):
            return None
        origin, direction = self._points[parent], self._points[-1] - self._points[parent]
        line = self._line(origin, direction)
        position = _next_on_line(line, patient=np.count_nonzero(self._base.weights) <= 12)
        if position is None:
            return None
        step = origin + position * self._rng.uniform(0.995, 1.005) * direction
        return self._integral(step), "Follow the last change"

    def probe(self, among: Sequence[int] = ()) -> Step | None:
        """Move one number."""
        site = self._site(among)
        step = self._here.copy()
        step[site] += self._stride(site)
        return step, "Change a number"

    def nudge_row(self) -> Step | None:
        """Move a short list of numbers, such as a point, in a random direction."""
        site = self._site()
        row = next((group for group in self._base.groups if site in group), range(0))
        if not 2 <= len(row) <= 4:
            return None
        step = self._here.copy()
        step[row] += [self._rng.gauss(0, 0.7) * self._stride(site) for _ in row]
        return self._integral(step), "Move a row"

    def stretch(self) -> Step | None:
        """Spread or gather a run of a table's entries about the table's middle."""
        table = self._table()
        if len(table) < 4:
            return None
        first, last = sorted(self._rng.sample(range(table.start, table.stop + 1), 2))
        run = table if self._rng.random() < 0.3 else range(first, last)
        step = self._here.copy()
        step[run] += self._rng.gauss(0, 0.1) * (step[run] - np.mean(step[table]))
        return self._integral(step), "Stretch a table"

    def reorder(self) -> Step | None:
        """Swap two integers of a list, or reverse those between them."""
        table = self._table()
        if len(table) < 3 or not all(self._base.numbers[site][1].is_integer for site in table):
            return None
        first, last = sorted(self._rng.sample(table, 2))
        sites = [first, last] if self._rng.random() < 0.4 else list(range(first, last + 1))
        step = self._here.copy()
        step[sites] = step[sites[::-1]]
        return step, "Reorder a list"

    def carry_on(self) -> Step | None:
        """Repeat the net change since an earlier good trial, which follows a slanting valley."""
        ranked = np.argsort(-self._fitness, kind="stable")
        moved = [i for i in ranked if np.count_nonzero(self._points[i] != self._here) > 1]
        if not moved:
            return None
        other = self._points[moved[int(len(moved) * self._rng.random() ** 2 * 0.7)]]
        step = self._here + self._rng.uniform(0.3, 1.5) * (self._here - other)
        return self._integral(step), "Carry on"

    def graft(self) -> Step | None:
        """Redo gains that this line made and the base, a migrant, lacks."""
        step = self._here.copy()
        for index in range(1, len(self._points)):
            parent = self._parent(index)
            if parent is not None and self._fitness[index] > self._fitness[parent]:
                before, after = self._points[parent], self._points[index]
                sites = before != after
                if np.array_equal(step[sites], before[sites]):
                    step[sites] = after[sites]
        return step, "Add this line's gains"

    def fit_quadratic(self) -> Step | None:
        """Climb a quadratic that is fitted to the trials."""
        scored = np.isfinite(self._fitness)
        offsets, fitness = self._points[scored] - self._here, self._fitness[scored]
        sites = np.flatnonzero((offsets != 0).any(axis=0) & ~self._base.whole)
        usable = ~np.delete(offsets, sites, axis=1).any(axis=1)
        if not 2 <= len(sites) <= MAX_MODELLED or usable.sum() < 2 * len(sites) + 2:
            return None
        move = _newton_step(offsets[usable][:, sites], fitness[usable], self._rng)
        if move is None:
            return None
        step = self._here.copy()
        step[sites] += move
        return step, "Climb a fitted quadratic"

    def _parent(self, index: int) -> int | None:
        """Guess which earlier trial one was made from: the fittest of the most alike."""
        changed = np.count_nonzero(self._points[:index] != self._points[index], axis=1)
        if not changed.any():
            return None
        alike = np.flatnonzero(changed == changed[changed > 0].min())[::-1]
        return int(alike[np.argmax(self._fitness[alike])])

    def _line(self, origin: Vector, direction: Vector) -> dict[float, float]:
        """Return the fitness at each known position, where the latest trial is at 1."""
        moving = direction != 0
        offsets = self._points - origin
        ratios = offsets[:, moving] / direction[moving]
        positions = ratios.mean(axis=1)
        straight = np.ptp(ratios, axis=1) <= 0.02 * np.abs(positions) + 0.002
        on_line = straight & ~offsets[:, ~moving].any(axis=1)
        return dict(zip(positions[on_line].tolist(), self._fitness[on_line].tolist(), strict=True))

    def _site(self, among: Sequence[int] = ()) -> int:
        """Choose a number, passing over those that lately broke the program or did nothing."""
        if among:
            return self._rng.choice(among)
        weights = self._base.weights.copy()
        changed = self._points != self._here
        alone = changed.sum(axis=1) == 1
        futile = ~np.isfinite(self._fitness) | (self._fitness == self._fitness.max())
        weights /= 1 + changed[alone].sum(axis=0) + 3 * changed[alone & futile].sum(axis=0)
        return self._rng.choices(range(len(weights)), weights.tolist())[0]

    def _stride(self, site: int) -> float:
        rng, value = self._rng, float(self._here[site])
        sign = rng.choice((-1, 1))
        if self._base.whole[site]:
            return 1 if value == 0 else sign * max(1, round(abs(value) * rng.random() ** 3 / 2))
        table = self._table(site)
        spread = float(np.std(self._here[table])) if len(table) > 8 else 0
        scale = spread or abs(value) or 1
        tried = np.abs(self._points[:, site] - value)
        draw = rng.random()
        if draw < 0.1 and not spread:
            stride = sign * scale * 10 ** rng.uniform(-4, 3)
        elif draw < 0.15 and value and not spread:
            return rng.choice((-2 * value, -value, round(value) - value))
        elif draw < 0.5 and tried.any():
            stride = sign * float(np.median(tried[tried > 0])) * 10 ** rng.uniform(-1, 0.3)
        else:
            stride = sign * scale * 10 ** rng.uniform(-1.5, 0)
        if self._base.numbers[site][1].is_integer and (self._broke(site) or rng.random() < 0.5):
            return sign * max(1, float(np.rint(abs(stride))))
        return stride

    def _integral(self, step: Vector) -> Vector:
        """Round integers that must, or for now can, stay integers."""
        for site in map(int, np.flatnonzero(step != self._here)):
            if self._base.numbers[site][1].is_integer:
                rounded = np.rint(step[site])
                is_new = rounded not in self._points[:, site]
                if self._broke(site) or (is_new and abs(step[site] - self._here[site]) > 1):
                    step[site] = rounded
        return step

    def _broke(self, site: int) -> bool:
        """Whether the program has failed with a fraction here."""
        return bool((self._points[~np.isfinite(self._fitness), site] % 1).any())

    def _table(self, site: int | None = None) -> range:
        site = self._site() if site is None else site
        return next((group for group in reversed(self._base.groups) if site in group), range(0))


def _next_on_line(line: dict[float, float], *, patient: bool) -> float | None:
    """Return where to look next: further out until the top is bracketed, then at its vertex."""
    positions = sorted(line)
    heights = [line[position] for position in positions]
    if len(line) < 2 or len(line) > 8:
        return None
    if max(heights) == min(heights):
        return -6.0 if patient and len(line) < 4 else None
    top = heights.index(max(heights))
    if 0 < top < len(line) - 1:
        if len(line) > 3 + (patient and heights[top] == line.get(1.0)):
            return None
        return _vertex(positions[top - 1 : top + 2], heights[top - 1 : top + 2])
    if top:
        positions, heights = positions[::-1], heights[::-1]
    reach = positions[0] - positions[1]
    if len(line) == 2:
        return positions[0] + reach * (1.5 if top else 1)
    vertex = _vertex(positions[:3], heights[:3])
    if vertex is None:
        return positions[0] + reach * (4 if patient else 2)
    ahead = (vertex - positions[0]) / reach
    return positions[0] + reach * min(ahead, 1000 if patient else 4) if abs(ahead) > 0.05 else None


def _vertex(positions: list[float], heights: list[float]) -> float | None:
    """Return the top of the parabola through three points, if it has one."""
    (a, b, c), (fa, fb, fc) = positions, heights
    slope = (fb - fa) / (b - a)
    bend = ((fc - fb) / (c - b) - slope) / (c - a)
    return (a + b) / 2 - slope / (2 * bend) if -np.inf < bend < 0 else None


def _newton_step(offsets: Vector, fitness: Vector, rng: Random) -> Vector | None:
    # Trials far below the best say little of the shape near it.
    drop = fitness.max() - fitness
    unit = np.median(drop)
    trust = 1 / (rng.choice((0.03, 0.3)) + drop / unit)
    scale = np.sqrt(np.average(offsets**2, axis=0, weights=trust**2))
    x = offsets / scale
    count = x.shape[1]
    rows, columns = np.triu_indices(count)
    terms = np.column_stack([x, x[:, rows] * x[:, columns], np.ones(len(x))]) * trust[:, None]
    wanted = drop / unit * trust
    if not (np.isfinite(terms).all() and np.isfinite(wanted).all()):
        return None
    fitted = np.linalg.lstsq(terms, wanted, rcond=1e-12)[0]
    hessian = np.zeros((count, count))
    hessian[rows, columns] = fitted[count:-1]
    curvatures, axes = np.linalg.eigh(hessian + hessian.T)
    move = -axes @ (axes.T @ fitted[:count] / (np.abs(curvatures) + 1e-12))
    radius = 10 ** rng.uniform(0.5, 2.5)
    step: Vector = move * scale * min(1, radius / (np.linalg.norm(move) + 1e-300))
    return step
