"""Fits `a*t + b` as `a*(t - middle) + b` where `t` is far from zero, as a Unix time is.

As written, only a `b` that cancels `a*t` to many digits is any good, and no draw finds one.
"""

import numpy as np

from .expression import INPUT, NUMBER, PARAM, SUMS, Array, Node, indices, number, predict, walk

FAR = 20
"""From zero, in multiples of an input's own range."""
PRODUCTS = {"multiply", "divide", "negative", INPUT, PARAM, NUMBER}


class Centred:
    def __init__(self, equation: Node, inputs: Array) -> None:
        self._inputs = inputs
        self._uses = [node.value for node in walk(equation) if node.op == PARAM]
        self._shifts: dict[int, Node] = {}
        self.equation = self._centre(equation)

    def as_written(self, point: Array) -> Array:
        return self._moved(point, 1)

    def as_centred(self, point: Array) -> Array:
        return self._moved(point, -1)

    def _moved(self, point: Array, sign: int) -> Array:
        point = point.astype(float)
        for index, shift in self._shifts.items():
            point[index] += sign * predict(shift, self._inputs[:, :1], point)[0]
        return point

    def _centre(self, node: Node) -> Node:
        for offset, term in (node.args, node.args[::-1]) if node.op in SUMS else ():
            if offset.op == PARAM and self._uses.count(offset.value) == 1 and self._is_far(term):
                middle = self._at_middle(term)
                shift = Node("negative", (middle,)) if node.op == "add" else middle
                self._shifts[int(offset.value)] = shift
                centred = Node("subtract", (term, middle))
                return node._replace(args=tuple(centred if a is term else a for a in node.args))
        return node._replace(args=tuple(map(self._centre, node.args)))

    def _is_far(self, term: Node) -> bool:
        if not {INPUT, PARAM} <= {node.op for node in walk(term)} <= PRODUCTS:
            return False
        inputs = self._inputs[indices(term, INPUT)]
        return bool((np.abs(inputs).min(axis=1) > FAR * np.ptp(inputs, axis=1)).all())

    def _at_middle(self, node: Node) -> Node:
        if node.op == INPUT:
            return number(self._inputs[int(node.value)].mean())
        return node._replace(args=tuple(map(self._at_middle, node.args)))
