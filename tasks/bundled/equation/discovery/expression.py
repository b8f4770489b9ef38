"""An equation as a tree, and its values and derivatives."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from atoll import Rejected

Array: TypeAlias = NDArray[np.float64]
Slopes: TypeAlias = dict[int, Any]
"""Derivatives by the index of a parameter. One that is absent is zero."""

MAX_DEPTH = 90
INPUT, PARAM, NUMBER = "input", "param", "number"

# By NumPy's name for each operator: its derivative by each operand, given the result first.
PARTIALS: dict[str, tuple[Callable[..., Any], ...]] = {
    "add": (lambda *_: 1.0, lambda *_: 1.0),
    "subtract": (lambda *_: 1.0, lambda *_: -1.0),
    "multiply": (lambda _, a, b: b, lambda _, a, b: a),
    "divide": (lambda _, a, b: 1 / b, lambda y, a, b: -y / b),
    "power": (lambda _, a, b: b * a ** (b - 1), lambda y, a, b: y * np.log(np.abs(a) + (a == 0))),
    "maximum": (lambda _, a, b: 1.0 * (a >= b), lambda _, a, b: 1.0 * (a < b)),
    "minimum": (lambda _, a, b: 1.0 * (a <= b), lambda _, a, b: 1.0 * (a > b)),
    "less": (lambda *_: 0.0, lambda *_: 0.0),
    "less_equal": (lambda *_: 0.0, lambda *_: 0.0),
    "negative": (lambda *_: -1.0,),
    "sqrt": (lambda y, a: 0.5 / y,),
    "cbrt": (lambda y, a: y / (3 * a),),
    "exp": (lambda y, a: y,),
    "log": (lambda _, a: 1 / a,),
    "log10": (lambda _, a: 1 / (a * math.log(10)),),
    "sin": (lambda _, a: np.cos(a),),
    "cos": (lambda _, a: -np.sin(a),),
    "tan": (lambda y, a: 1 + y * y,),
    "arcsin": (lambda _, a: 1 / np.sqrt(1 - a * a),),
    "arctan": (lambda _, a: 1 / (1 + a * a),),
    "sinh": (lambda _, a: np.cosh(a),),
    "cosh": (lambda _, a: np.sinh(a),),
    "tanh": (lambda y, a: 1 - y * y,),
    "abs": (lambda _, a: np.sign(a),),
    "sign": (lambda *_: 0.0,),
}
ARITY = {name: len(partials) for name, partials in PARTIALS.items()} | {"where": 3}
COMPARISONS = ("less", "less_equal")
SUMS = ("add", "subtract")
WAVES = ("sin", "cos", "tan")


class Node(NamedTuple):
    op: str
    args: tuple["Node", ...] = ()
    value: float = 0
    """Of a leaf: the index of an input or a parameter, or a number itself."""


def number(value: float) -> Node:
    return Node(NUMBER, (), float(value))


def walk(node: Node) -> Iterator[Node]:
    waiting = [node]
    while waiting:
        yield (node := waiting.pop())
        waiting += node.args[::-1]


def size(node: Node) -> int:
    """Count operators, inputs, parameters and numbers. A bare minus sign is free."""
    return sum(part.op != "negative" for part in walk(node))


def indices(node: Node, kind: str) -> list[int]:
    """The inputs or parameters that it uses."""
    return sorted({int(part.value) for part in walk(node) if part.op == kind})


def checked(plain: object, inputs: int, params: int, max_size: int) -> Node:
    """Build a tree from data that nobody vouches for."""
    counts = {INPUT: inputs, PARAM: params}

    def build(part: object, depth: int) -> Node:
        if depth > MAX_DEPTH or next(budget, None) is None:
            raise Rejected(f"The equation is far over the limit of {max_size} nodes.")
        match part:
            case [str(op), [], int(index)] if 0 <= index < counts.get(op, 0):
                return Node(op, (), int(index))
            case ["number", [], float(value)] if math.isfinite(value):
                return number(value)
            case [str(op), [*args], _] if ARITY.get(op) == len(args):
                return Node(op, tuple(build(arg, depth + 1) for arg in args))
        raise Rejected("The equation holds something other than the allowed operators and numbers.")

    budget = iter(range(10 * max_size + 100))
    tree = build(plain, 0)
    if size(tree) > max_size:
        raise Rejected(f"The equation has {size(tree)} nodes, and the limit is {max_size}.")
    return tree


def compute(
    node: Node, inputs: Array, params: Sequence[Any] | Array, by: Collection[int] = ()
) -> tuple[Any, Slopes]:
    """Return the value and its derivatives `by` some parameters. All of them broadcast."""
    if node.op == NUMBER:
        return np.float64(node.value), {}
    if node.op == INPUT:
        return inputs[int(node.value)], {}
    if node.op == PARAM:
        index = int(node.value)
        return params[index], {index: 1.0} if index in by else {}
    values, inner = zip(*(compute(arg, inputs, params, by) for arg in node.args), strict=True)
    if node.op == "where":
        test, yes, no = values[0], inner[1], inner[2]
        chosen = {k: np.where(test, yes.get(k, 0.0), no.get(k, 0.0)) for k in yes | no}
        return np.where(*values), chosen
    result = _apply(node, values)
    slopes: Slopes = {}
    for partial, operand in zip(PARTIALS[node.op], inner, strict=True):
        factor = partial(result, *values) if operand else None
        for index, slope in operand.items():
            term = _times(factor, slope)
            slopes[index] = slopes[index] + term if index in slopes else term
    return result, slopes


def predict(node: Node, inputs: Array, params: Sequence[float] | Array = ()) -> Array:
    with np.errstate(all="ignore"):
        value = compute(node, inputs, np.asarray(params, dtype=float))[0]
    return np.broadcast_to(value, inputs.shape[1:])


def _apply(node: Node, values: Sequence[Any]) -> Any:
    if node.op == "power" and node.args[1].op == NUMBER and node.args[1].value in (2, 3, 4):
        # NumPy's general power is a hundred times slower, above all for a negative base.
        return math.prod([values[0]] * int(node.args[1].value - 1), start=values[0])
    result = getattr(np, node.op)(*values)
    return 1.0 * result if node.op in COMPARISONS else result


def _times(a: Any, b: Any) -> Any:
    if type(a) is float and a == 1:
        return b
    return a if type(b) is float and b == 1 else a * b
