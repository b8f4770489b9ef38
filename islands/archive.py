"""MAP-Elites grids: each island keeps its fittest commit of every kind."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import isfinite

from atoll.islands.axes import FixedAxis, GrowingAxis

MISSING = -1
"""The cell, along an axis, of commits that have no finite value for it."""

Axes = Mapping[str, tuple[float, float] | None]


@dataclass(frozen=True, slots=True)
class Elite:
    commit: int
    fitness: float
    features: Mapping[str, float | None]


def fittest_first(elite: Elite) -> tuple[float, int]:
    """A sort key. The earlier commit wins a tie."""
    return -elite.fitness, elite.commit


class Archive:
    """One grid per island. An axis whose range is None follows that island's data."""

    def __init__(self, islands: int, axes: Axes, bins: int) -> None:
        self.islands = islands
        self._grids = [_Grid(axes, bins) for _ in range(islands)]

    def add(self, island: int, elite: Elite) -> bool:
        """Return whether the commit took a cell. A tie keeps the holder."""
        return self._grids[island].add(elite)

    def elites(self, island: int) -> list[Elite]:
        """The holders of the island's cells, fittest first."""
        return sorted(self._grids[island].holders.values(), key=fittest_first)

    def cells(self, island: int) -> Mapping[tuple[int, ...], Elite]:
        """The holders by cell: for each axis in order, 0 to `bins - 1`, or `MISSING`."""
        return self._grids[island].cells()


class _Grid:
    def __init__(self, axes: Axes, bins: int) -> None:
        self._axes = {
            name: GrowingAxis(bins) if span is None else FixedAxis(*span, bins)
            for name, span in axes.items()
        }
        # In order of arrival, so that a tie keeps the earlier holder when cells merge.
        self.holders: dict[tuple[int | None, ...], Elite] = {}

    def add(self, elite: Elite) -> bool:
        merged = [self._axes[name].cover(value) for name, value in self._values(elite).items()]
        if any(merged):
            holders, self.holders = self.holders, {}
            for holder in holders.values():
                self._place(holder)
        return self._place(elite)

    def cells(self) -> dict[tuple[int, ...], Elite]:
        return {
            tuple(
                MISSING if index is None else index - axis.first
                for index, axis in zip(key, self._axes.values(), strict=True)
            ): holder
            for key, holder in self.holders.items()
        }

    def _place(self, elite: Elite) -> bool:
        values = self._values(elite)
        key = tuple(
            axis.index(values[name]) if name in values else None
            for name, axis in self._axes.items()
        )
        holder = self.holders.get(key)
        if holder is not None and elite.fitness <= holder.fitness:
            return False
        self.holders.pop(key, None)
        self.holders[key] = elite
        return True

    def _values(self, elite: Elite) -> dict[str, float]:
        return {
            name: value
            for name in self._axes
            if (value := elite.features.get(name)) is not None and isfinite(value)
        }
