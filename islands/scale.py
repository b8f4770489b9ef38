"""Puts any task's fitness on one scale from 0 to 1, so that every policy runs on every task."""

from sortedcontainers import SortedList


def share(value: float, low: float, high: float) -> float:
    """How far `value` lies from `low` to `high`, clamped to 0..1; 0 where they are equal."""
    span = high / 2 - low / 2  # halved, so that the widest range does not overflow
    return min(max((value / 2 - low / 2) / span, 0.0), 1.0) if span else 0.0


class Scale:
    """Scores by place in the declared range; without one, by rank among the commits so far."""

    def __init__(self, fitness_range: tuple[float, float] | None) -> None:
        self._low, self._high = sorted(fitness_range or (0.0, 0.0))
        self._seen: SortedList[float] = SortedList()

    def add(self, fitness: float | None) -> float:
        """Count a commit and return its score. A failure scores 0; ties share their mean rank."""
        if fitness is None:
            return 0.0
        if self._low < self._high:
            return share(fitness, self._low, self._high)
        self._seen.add(fitness)
        rank = (self._seen.bisect_left(fitness) + self._seen.bisect_right(fitness)) / 2
        return rank / len(self._seen)
