"""An equation in LaTeX, by SymPy."""

import operator
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import sympy  # type: ignore[import-untyped]

from .expression import COMPARISONS, INPUT, NUMBER, Node
from .fitting import Fit
from .printing import with_constants

GREEK = "[\u0391-\u03a9\u03b1-\u03c9]"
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


def as_latex(fitted: Fit, target: str, inputs: Sequence[str], digits: int = 6) -> str:
    symbols = [sympy.Symbol(name) for name in inputs]

    def convert(node: Node) -> Any:
        if node.op == INPUT:
            return symbols[int(node.value)]
        if node.op == NUMBER:
            value = float(f"{node.value:.{digits}g}")
            is_whole = value.is_integer() and value < 10**digits
            return sympy.Integer(int(value)) if is_whole else sympy.Float(value, digits)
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
    if is_greek or re.fullmatch(rf"(?:[A-Za-z]|{GREEK})(\d+|_[A-Za-z0-9]+)?", name):
        return _symbol(re.sub(GREEK, _spelt_out, name))
    escaped = name.replace("_", r"\_")
    word = re.sub(GREEK, lambda letter: f"{{{_symbol(_spelt_out(letter))}}}", escaped)
    return rf"\mathrm{{{word}}}" if word.isascii() else rf"\text{{{escaped}}}"


def _symbol(name: str) -> str:
    return str(sympy.latex(sympy.Symbol(name)))


def _spelt_out(letter: re.Match[str]) -> str:
    """pdfLaTeX stops at a Greek letter that is not a command."""
    name = unicodedata.name(letter[0]).split()[-1].replace("LAMDA", "LAMBDA")
    return name.title() if letter[0].isupper() else name.lower()
