"""Fits an equation's parameters, and corrects the numbers written in it if the data insist."""

import math
from contextlib import suppress

import numpy as np

from atoll import Rejected

from .expression import NUMBER, PARAM, Array, Node
from .fitting import Fit, fit, polish
from .significance import Yardstick

STEPS = 30


def fit_constants(equation: Node, rows: Array) -> Fit:
    """An equation without parameters is a finished claim, and is left as it is."""
    written = fit(equation, rows)
    loose = freed(written)
    if len(written.params) in (0, len(loose.params)):
        return written
    best = polish(loose, rows, STEPS, tolerance=1e-6)
    with suppress(Rejected):
        best = min(best, fit(loose.equation, rows, rounds=1), key=lambda fitted: fitted.mse(rows))
    if not best.mse(rows) < written.mse(rows):
        return written
    return written if Yardstick(best, rows, trained_on=True).accepts(written) else best


def freed(fitted: Fit) -> Fit:
    """Make a parameter of each number that does not look exact."""
    params = list(fitted.params)

    def free(node: Node) -> Node:
        if node.op == NUMBER and not _is_exact(node.value):
            params.append(node.value)
            return Node(PARAM, (), len(params) - 1)
        return node._replace(args=tuple(map(free, node.args)))

    return Fit(free(fitted.equation), np.array(params))


def _is_exact(value: float) -> bool:
    """Whole numbers, halves, thirds and quarters, and such multiples of pi."""
    return any(math.isclose(12 * part, np.rint(12 * part)) for part in (value, value / math.pi))
