"""Derivative-free search over a program's numbers, from the few trials in sight.

A probe moves some numbers. Later turns see that probe among the trials and follow its line to the
top, which finds the right scale and sign in a few steps whatever the first guess was.
"""

from collections.abc import Sequence
from random import Random
from typing import TypeAlias

import numpy as np

from atoll.agentsys.offline.climbing import newton_step, next_on_line
from atoll.agentsys.offline.genome import Genome, Vector, short_number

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
        missed = self._fitness[-1] <= self._fitness[parent] and np.count_nonzero(direction) > 1
        if self._base.is_small and missed and (len(line) > 2 or self._rng.random() < 0.5):
            return None
        position = next_on_line(line, thorough=self._base.is_small)
        if position is None or min(abs(position - known) for known in line) < 0.01:
            return None
        # The jitter keeps forks of one commit from making the same program.
        step = origin + position * self._rng.uniform(0.995, 1.005) * direction
        return self._integral(step), "Follow the last change"

    def probe(self, among: Sequence[int] = ()) -> Step | None:
        """Move one number."""
        site = self._site(among)
        step = self._here.copy()
        step[site] += self._stride(site)
        return step, "Change a number"

    def recount(self) -> Step | None:
        """Move an exponent, an index or a size, which changes the form more than the fit."""
        sites = np.flatnonzero(self._base.whole & (self._base.weights > 0)).tolist()
        return self.probe(sites) if sites else None

    def scatter(self) -> Vector:
        """Give every number a new sign and a new, round size."""
        rng, step = self._rng, self._here.copy()
        for site in self._base.free:
            size = (abs(step[site]) or 1) ** rng.random() * 10 ** rng.uniform(-1, 0.7)
            step[site] = rng.choice((-1, 1)) * short_number(size)
        return self._integral(step)

    def nudge_row(self) -> Step | None:
        """Move a short list of numbers, such as a point, in a random direction."""
        site = self._site()
        row = next((group for group in self._base.groups if site in group), range(0))
        if not 2 <= len(row) <= 4:
            return None
        step = self._here.copy()
        step[row] += [self._rng.gauss(0, 0.7) * self._stride(site) for _ in row]
        return self._integral(step), "Move a row"

    def redraw_row(self) -> Step | None:
        """Draw one row of a table afresh, from the range of each column."""
        table, rows = self._rows()
        if len(rows) < 6:
            return None
        ends = zip(rows.min(axis=0), rows.max(axis=0), strict=True)
        drawn = [low + (high - low) * self._rng.betavariate(0.5, 0.5) for low, high in ends]
        rows[self._rng.randrange(len(rows))] = drawn
        return self._with_rows(table, rows), "Redraw a row"

    def warp(self) -> Step | None:
        """Move all of a table's rows, or a run of them, by a low power of their own entries."""
        rng = self._rng
        table, rows = self._rows()
        if len(rows) < 6:
            return None
        spread = np.where(np.ptp(rows, axis=0), rows.std(axis=0), 1)
        z = (rows - rows.mean(axis=0)) / spread
        bent = z * (np.roll(z, rng.randrange(z.shape[1]), axis=1) ** 2 - rng.uniform(0, 3)) / 2
        shift = np.ones_like(z) * [rng.gauss(0, 1) for _ in spread]
        field = rng.choice([shift, z, bent, bent]) * spread
        length = rng.choice([len(rows), rng.randint(2, len(rows)), *[rng.randint(2, 4)] * 2])
        first = rng.randint(0, len(rows) - length)
        run = slice(first, first + length)
        rows[run] += rng.choice((-1, 1)) * 10 ** rng.uniform(-1.4, -0.7) * field[run]
        return self._with_rows(table, rows), "Warp a table"

    def _rows(self) -> tuple[range, Vector]:
        table = self._table()
        width = len(next((group for group in self._base.groups if table.start in group), table))
        is_grid = 0 < width < len(table) and len(table) % width == 0
        return table, self._here[table].reshape(-1, width if is_grid else 1)

    def _with_rows(self, table: range, rows: Vector) -> Vector:
        step = self._here.copy()
        step[table] = rows.ravel()
        return self._integral(step)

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
        fewest = max(2, min(4, len(self._base.free)))
        if not fewest <= len(sites) <= MAX_MODELLED or usable.sum() < 2 * len(sites) + 2:
            return None
        just_missed = np.count_nonzero(self._points[-1] != self._here) > 1
        if just_missed and self._rng.random() < 0.8:
            return None
        move = newton_step(offsets[usable][:, sites], fitness[usable], self._rng)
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
        straight = np.ptp(ratios, axis=1) <= 0.02 * np.abs(positions) + 0.01
        on_line = straight & ~offsets[:, ~moving].any(axis=1)
        return dict(zip(positions[on_line].tolist(), self._fitness[on_line].tolist(), strict=True))

    def _site(self, among: Sequence[int] = ()) -> int:
        """Choose a number, seldom one that was just tried, broke the program or did nothing."""
        if among:
            return self._rng.choice(among)
        changed = self._points != self._here
        probed = changed & (changed.sum(axis=1, keepdims=True) == 1)
        futile = ~np.isfinite(self._fitness) | (self._fitness == self._fitness.max())
        wear = probed[-12:].sum(axis=0) + 3 * probed[futile].sum(axis=0)
        weights = self._base.weights / (0.3 + wear)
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
            stride = sign * float(tried.max()) * 10 ** rng.uniform(-1.3, 0)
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
