"""An equation in LaTeX, by SymPy."""

import operator
import re
from collections.abc import Sequence
from importlib import import_module
from typing import Any

from .expression import COMPARISONS, INPUT, NUMBER, Node
from .fitting import Fit
from .printing import with_constants

sympy = import_module("sympy")  # An import statement would have it preloaded for every evaluation.

DIGITS = 6
RELATIONS = {"less": sympy.Lt, "less_equal": sympy.Le}
FUNCTIONS = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "power": operator.pow,
    "negative": operator.neg,
    "maximum": sympy.Max,
    "minimum": sympy.Min,
    "abs": sympy.Abs,
    "arcsin": sympy.asin,
    "arctan": sympy.atan,
    "cbrt": lambda a: sympy.Function("cbrt")(a),
    "log10": lambda a: sympy.Function("log_10")(a),
}


def as_latex(fitted: Fit, target: str, inputs: Sequence[str]) -> str:
    symbols = [sympy.Symbol(name) for name in inputs]

    def convert(node: Node) -> Any:
        if node.op == INPUT:
            return symbols[int(node.value)]
        if node.op == NUMBER:
            value = float(f"{node.value:.{DIGITS}g}")
            is_whole = value.is_integer() and value < 10**DIGITS
            return sympy.Integer(int(value)) if is_whole else sympy.Float(value, DIGITS)
        if node.op in COMPARISONS:
            return sympy.Piecewise((1, condition(node)), (0, True))
        if node.op == "where":
            test, yes, no = node.args
            return sympy.Piecewise((convert(yes), condition(test)), (convert(no), True))
        return (FUNCTIONS.get(node.op) or getattr(sympy, node.op))(*map(convert, node.args))

    def condition(node: Node) -> Any:
        if node.op in COMPARISONS:
            return RELATIONS[node.op](*map(convert, node.args))
        return sympy.Ne(convert(node), 0)

    with sympy.core.parameters.distribute(False):
        formula = convert(with_constants(fitted.equation, fitted.params))
    names = {symbol: _name(symbol.name) for symbol in symbols}
    body = sympy.latex(formula, symbol_names=names, ln_notation=True, mul_symbol=r"\,")
    return f"{_name(target)} = {body}"


def _name(name: str) -> str:
    """Letters, Greek ones and their subscripts are mathematics; a word is set upright."""
    is_greek = name.partition("_")[0].lower() in sympy.core.alphabets.greeks
    if is_greek or re.fullmatch(r"[A-Za-z](\d+|_[A-Za-z0-9]+)?", name):
        return str(sympy.latex(sympy.Symbol(name)))
    escaped = name.replace("_", r"\_")
    return rf"\mathrm{{{escaped}}}" if name.isascii() else rf"\text{{{escaped}}}"
