"""Runs a function once on symbols, which record what is done to them."""

import numbers
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from .expression import ARITY, INPUT, PARAM, Node, number

MAX_NODES = 2000


def trace(equation: Callable[..., object], inputs: int, params: int) -> Node:
    variables = [Symbol(Node(INPUT, (), index)) for index in range(inputs)]
    constants = [Symbol(Node(PARAM, (), index)) for index in range(params)]
    return _symbol(equation(*variables, constants)).node


def apply(name: str, *operands: object) -> "Symbol":
    """Record the NumPy function of this name."""
    if name in _SPELT_OTHERWISE:
        return _symbol(_SPELT_OTHERWISE[name](*map(_symbol, operands)))
    if ARITY.get(name) != len(operands):
        raise TypeError(f"np.{name} cannot be used so in an equation. Allowed: {', '.join(ARITY)}")
    parts = [_symbol(operand) for operand in operands]
    count = 1 + sum(part.count for part in parts)
    if count > MAX_NODES:
        raise ValueError(f"The equation has grown past {MAX_NODES} nodes")
    return Symbol(Node(name, tuple(part.node for part in parts)), count)


def _operator(name: str, *, reflected: bool = False) -> Callable[..., "Symbol"]:
    return lambda *operands: apply(name, *(operands[::-1] if reflected else operands))


class Symbol:
    def __init__(self, node: Node, count: int = 1) -> None:
        self.node = node
        self.count = count

    __add__, __radd__ = _operator("add"), _operator("add", reflected=True)
    __sub__, __rsub__ = _operator("subtract"), _operator("subtract", reflected=True)
    __mul__, __rmul__ = _operator("multiply"), _operator("multiply", reflected=True)
    __truediv__, __rtruediv__ = _operator("divide"), _operator("divide", reflected=True)
    __pow__, __rpow__ = _operator("power"), _operator("power", reflected=True)
    __lt__, __gt__ = _operator("less"), _operator("greater")
    __le__, __ge__ = _operator("less_equal"), _operator("greater_equal")
    __neg__, __pos__, __abs__ = _operator("negative"), _operator("positive"), _operator("abs")
    __and__ = _operator("multiply")

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: object) -> "Symbol":
        return apply(ufunc.__name__ + ("" if method == "__call__" else f".{method}"), *operands)

    def __array_function__(self, function: Any, _: object, args: Any, kwargs: Any) -> "Symbol":
        if function is np.clip:
            return _clip(*args, **kwargs)
        return apply(function.__name__, *args)

    def _has_no_value(self, *_: object) -> NoReturn:
        raise TypeError(
            "Inputs and params are symbols, without a value or a length. Use NumPy's functions "
            "in place of those of `math`, and np.where(a < b, ...) in place of `if`, max and ==."
        )

    __bool__ = __float__ = __int__ = __len__ = __getitem__ = __eq__ = __ne__ = _has_no_value


def _symbol(value: object) -> Symbol:
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if isinstance(value, Symbol):
        return value
    if isinstance(value, numbers.Real):
        return Symbol(number(float(value)))
    raise TypeError(f"An equation is built of inputs, params and numbers, not {type(value)}")


def _clip(value: Symbol, a_min: object = None, a_max: object = None) -> Symbol:
    value = value if a_min is None else apply("maximum", value, a_min)
    return value if a_max is None else apply("minimum", value, a_max)


_SPELT_OTHERWISE: dict[str, Callable[..., object]] = {
    "absolute": abs,
    "fabs": abs,
    "positive": lambda a: a,
    "square": lambda a: a**2,
    "reciprocal": lambda a: 1 / a,
    "float_power": lambda a, b: a**b,
    "log1p": lambda a: apply("log", 1 + a),
    "expm1": lambda a: apply("exp", a) - 1,
    "greater": lambda a, b: b < a,
    "greater_equal": lambda a, b: b <= a,
    "zeros_like": lambda _: 0,
    "ones_like": lambda _: 1,
    "full_like": lambda _, value: value,
}
