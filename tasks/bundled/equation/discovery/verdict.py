"""Whether an equation is the true one, however each of the two is written."""

import numpy as np

from .centring import FAR
from .constants import freed
from .expression import PARAM, WAVES, Array, Node, compute, indices, predict, size
from .fitting import Fit, polish
from .pruning import prune

CLOSE = 1e-6
"""An NMSE between the two that passes even where the rows have no noise."""
IDENTICAL = 1e-18
MOST_ROUNDING = 1e-10
"""Or a wrong form could hide behind huge constants that cancel."""
STEPS = 200


def verdict(found: Fit, truth: Fit, rows: Array) -> str:
    """The true form, given the true values without noise, fits them to the last digits.

    Whatever can then be pruned from it was extra.
    """
    clean = np.vstack([predict(truth.equation, rows[1:], truth.params), rows[1:]])
    variance = clean[0].var()
    if found.mse(clean) <= max(CLOSE * variance, truth.mse(rows)):
        for form in (freed(found), _with_phases(freed(found), clean)):
            refitted = polish(form, clean, STEPS)
            rounding = _rounding(refitted, clean) + _rounding(freed(truth), clean)
            if refitted.mse(clean) <= IDENTICAL * variance + min(
                MOST_ROUNDING * variance, rounding
            ):
                is_plain = size(prune(refitted, clean).equation) == size(form.equation)
                return "exact" if is_plain else "extra terms"
    return "not recovered"


def _rounding(fitted: Fit, rows: Array) -> float:
    """The mean squared error that comes of the last two bits of each constant."""
    used = indices(fitted.equation, PARAM)
    _, slopes = compute(fitted.equation, rows[1:], fitted.params, used)
    moves = (4 * np.spacing(fitted.params[index]) * slope for index, slope in slopes.items())
    return float(sum(np.mean(np.nan_to_num(move) ** 2) for move in moves))


def _with_phases(fitted: Fit, rows: Array) -> Fit:
    """Far from zero, the last digits of a frequency stand in for a phase, so pruning drops it."""
    params = list(fitted.params)

    def shift(node: Node) -> Node:
        node = node._replace(args=tuple(map(shift, node.args)))
        if node.op in WAVES and indices(node, PARAM):
            angles = predict(node.args[0], rows[1:], params)
            if np.abs(angles).min() > FAR * np.ptp(angles):
                params.append(0.0)
                return Node(node.op, (Node("add", (*node.args, Node(PARAM, (), len(params) - 1))),))
        return node

    return Fit(shift(fitted.equation), np.array(params))
