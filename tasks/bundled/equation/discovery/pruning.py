"""Takes out of a fitted equation whatever the training rows give no evidence for."""

from collections.abc import Iterator

import numpy as np

from .expression import INPUT, PARAM, Array, Node, indices, number, predict, size
from .fitting import POLISH_ROWS, Fit, polish, sample
from .significance import Yardstick

STEPS = 20
TOLERANCE = 1e-5


def prune(fitted: Fit, rows: Array) -> Fit:
    """Return the equation cut down as far as it goes without a significantly larger error."""
    few = sample(rows, POLISH_ROWS)
    on_few, on_all = (Yardstick(fitted, part, trained_on=True) for part in (few, rows))

    def simplified(current: Fit) -> Fit | None:
        refitted = (polish(cut, few, STEPS, TOLERANCE) for cut in _cuts(current, few))
        for cut in sorted(filter(on_few.accepts, refitted), key=lambda cut: cut.mse(few)):
            if on_all.accepts(polished := polish(cut, rows, STEPS)):
                return polished
        return None

    with np.errstate(all="ignore"):
        while simpler := simplified(fitted):
            fitted = simpler
    return fitted


def _cuts(fitted: Fit, rows: Array) -> Iterator[Fit]:
    """Each way to make the equation one step simpler, with constants to start from."""
    spare = Node(PARAM, (), len(fitted.params))

    def within(node: Node) -> Iterator[tuple[Node, float]]:
        for simpler in _shortcuts(node, fitted.params):
            yield simpler, 0.0
        if size(node) > 1:
            yield spare, float(np.median(predict(node, rows[1:], fitted.params)))
        if size(node) > 3 and len(used := indices(node, INPUT)) == 1:
            # Such as tanh(b*x) for a small b, where the data show only a straight line.
            variable = Node(INPUT, (), used[0])
            yield Node("multiply", (spare, variable)), 1.0
        for at, arg in enumerate(node.args):
            for simpler, value in within(arg):
                yield node._replace(args=(*node.args[:at], simpler, *node.args[at + 1 :])), value

    for equation, value in dict(within(fitted.equation)).items():
        yield Fit(equation, np.append(fitted.params, value))


def _shortcuts(node: Node, params: Array) -> Iterator[Node]:
    """What might stand in for a node: an operand alone, or a power that is whole or half."""
    if node.op == "negative":
        return
    yield from node.args
    if node.op == "subtract":
        yield Node("negative", node.args[1:])
    if node.op == "power" and node.args[1].op == PARAM:
        rounded = round(2 * float(params[int(node.args[1].value)])) / 2
        yield Node("power", (node.args[0], number(rounded)))
