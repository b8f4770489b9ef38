"""Whether an equation is the true one, however each of the two is written."""

import numpy as np

from .constants import freed
from .expression import Array, predict, size
from .fitting import Fit, polish
from .pruning import prune

CLOSE = 1e-6
"""An NMSE between the two that passes even where the rows have no noise."""
IDENTICAL = 1e-18
STEPS = 200


def verdict(found: Fit, truth: Fit, rows: Array) -> str:
    """The true form, given the true values without noise, fits them to the last digits.

    Whatever can then be pruned from it was extra.
    """
    clean = np.vstack([predict(truth.equation, rows[1:], truth.params), rows[1:]])
    variance = clean[0].var()
    refitted = polish(freed(found), clean, STEPS)
    is_close = found.mse(clean) <= max(CLOSE * variance, truth.mse(rows))
    if not (is_close and refitted.mse(clean) <= IDENTICAL * variance):
        return "not recovered"
    is_plain = size(prune(refitted, clean).equation) == size(found.equation)
    return "exact" if is_plain else "extra terms"
