"""How a feature's values are cut into cells."""

from math import floor, inf

from atoll.islands.scale import share

FINEST = -1074
"""Every float is a multiple of two to this power."""


class FixedAxis:
    """Equal cells over a declared range. Values beyond it fall in the end cells."""

    first = 0

    def __init__(self, low: float, high: float, bins: int) -> None:
        self.span = (low, high)
        self._bins = bins

    def cover(self, value: float) -> bool:
        return False

    def index(self, value: float) -> int:
        return min(floor(share(value, *self.span) * self._bins), self._bins - 1)


class GrowingAxis:
    """The narrowest cells, a power of two wide, that hold every value seen.

    Widening only ever merges whole cells. So it is rare, and a program that lost its cell
    earlier would have lost it in the wider grid too.
    """

    def __init__(self, bins: int) -> None:
        self.span = (inf, -inf)
        self._bins = bins
        self._power = FINEST

    @property
    def first(self) -> int:
        return self.index(self.span[0])

    def cover(self, value: float) -> bool:
        """Stretch to hold `value`, and return whether cells were merged to do so."""
        low, high = self.span
        if low <= value <= high:
            return False
        self.span = (min(low, value), max(high, value))
        before = self._power
        while (gap := self.index(self.span[1]) - self.first) >= self._bins:
            self._power += max(1, gap.bit_length() - self._bins.bit_length() - 1)
        return self._power != before

    def index(self, value: float) -> int:
        # One cell must hold both signs, which no width aligned at zero does.
        if self._bins == 1:
            return 0
        numerator, power_of_two = value.as_integer_ratio()
        shift = self._power + power_of_two.bit_length() - 1
        return numerator >> shift if shift >= 0 else numerator << -shift
