"""Whether one fit is really worse than another."""

import numpy as np

from .expression import PARAM, WAVES, Array, indices, walk
from .fitting import Fit

SIGMAS = 2
SCANNED_SIGMAS = 2.7
"""For a wave on the rows that it was fitted to: one of thousands of frequencies will fit noise."""
RESOLUTION = 1e-16
"""Differences of NMSE below this are rounding."""


class Yardstick:
    """Tells whether another fit's error on some rows can be told from that of the best fit."""

    def __init__(self, best: Fit, rows: Array, *, trained_on: bool) -> None:
        self._rows = rows
        self._scanned = _fitted_waves(best) if trained_on else 0
        self._residuals = best.residuals(rows)
        count, squares = rows.shape[1], self._residuals**2
        freedom = max(1, count - len(indices(best.equation, PARAM))) if trained_on else count
        # Noise may differ from row to row, yet one small residual says little about its row.
        self._noise = (squares + squares.mean()) / 2 * count / freedom
        self._allowed = squares.sum() + RESOLUTION * rows[0].var() * count

    def accepts(self, other: Fit) -> bool:
        """A paired test. Were the two as good, only noise would part their sums of squares."""
        with np.errstate(all="ignore"):
            residuals = other.residuals(self._rows)
            standard_error = 2 * np.sqrt((residuals - self._residuals) ** 2 @ self._noise)
            excess = residuals @ residuals - self._allowed
        sigmas = SCANNED_SIGMAS if _fitted_waves(other) < self._scanned else SIGMAS
        return bool(np.isfinite(excess) and excess <= sigmas * standard_error)


def _fitted_waves(fitted: Fit) -> int:
    return sum(node.op in WAVES and bool(indices(node, PARAM)) for node in walk(fitted.equation))
