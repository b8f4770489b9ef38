"""Restates PySD's syntax trees in the model language."""

import math
from typing import Any, Protocol

from pysd.translators.structures import abstract_expressions as trees  # type: ignore[import-untyped]

from .document import MODULO
from .language import ModelError, limits

# Vensim's :NA: is a number, so that equations can compare with it.
NOT_AVAILABLE = -(2.0**110)

_OPERATORS = {"^": "**", "=": "==", "<>": "!=", ":AND:": "and", ":OR:": "or"}
_INTERPOLATIONS = {"extrapolate": ', kind="extrapolate"', "hold_backward": ', kind="step"'}


class Scope(Protocol):
    """Resolves the names in one definition, and takes what needs a line of its own."""

    def value(self, reference: str) -> str: ...
    def call(self, reference: str, arguments: list[str]) -> str: ...
    def hoist(self, what: str, tree: Any) -> str: ...


def expression(tree: Any, scope: Scope) -> str:
    """The result is bracketed wherever that could matter."""
    text = _restate(tree, scope)
    # Some functions repeat an argument, which nesting would compound.
    if len(text) > limits.MAX_CHARACTERS:
        raise ModelError(f"expands past the limit of {limits.MAX_CHARACTERS:,} characters.")
    return text


def table(tree: Any) -> str:
    if len(tree.x) != len(tree.y) or not all(map(math.isfinite, (*tree.x, *tree.y))):
        raise ModelError("has a table whose points are not pairs of numbers.")
    pairs = zip(tree.x, tree.y, strict=True)
    points = ", ".join(f"({_numeral(float(f'{x:.15g}'))}, {_numeral(y)})" for x, y in pairs)
    return f"table({points}{_INTERPOLATIONS.get(tree.type, '')})"


def _restate(tree: Any, scope: Scope) -> str:
    match tree:
        case int() | float():
            return f"({_numeral(NOT_AVAILABLE if math.isnan(tree) else tree)})"
        case trees.ReferenceStructure():
            return scope.value(tree.reference)
        case trees.CallStructure():
            arguments = [expression(argument, scope) for argument in tree.arguments]
            return f"({scope.call(tree.function.reference, arguments)})"
        case trees.ArithmeticStructure():
            return f"({_arithmetic(tree, scope)})"
        case trees.LogicStructure():
            return f"({_logic(tree, scope)})"
        case trees.GameStructure():
            return expression(tree.expression, scope)
        case trees.InlineLookupsStructure():
            return f"{scope.hoist('table', tree.lookups)}({expression(tree.argument, scope)})"
        case trees.IntegStructure():
            return scope.hoist("stock", tree)
    return _memory(tree, scope)


def _arithmetic(tree: Any, scope: Scope) -> str:
    text = expression(tree.arguments[0], scope)
    if tree.operators == ["negative"]:
        return f"-{text}"
    terms = zip(tree.operators, tree.arguments[1:], strict=True)
    for operator, term in terms:
        if getattr(term, "reference", None) == MODULO:
            text = f"({scope.call('mod', [f'({text})', expression(next(terms)[1], scope)])})"
        else:
            text += f" {_OPERATORS.get(operator, operator)} {expression(term, scope)}"
    return text


def _logic(tree: Any, scope: Scope) -> str:
    terms = [expression(argument, scope) for argument in tree.arguments]
    if tree.operators == [":NOT:"]:
        return f"not {terms[0]}"
    if tree.operators[0] in (":AND:", ":OR:"):
        # Python's `and` and `or` give back an operand, where both formats give 1 or 0.
        terms = [
            term if isinstance(argument, trees.LogicStructure) else f"{term} != 0"
            for term, argument in zip(terms, tree.arguments, strict=True)
        ]
    links = zip(tree.operators, terms[1:], strict=True)
    return terms[0] + "".join(f" {_OPERATORS.get(op, op)} {term}" for op, term in links)


def _memory(tree: Any, scope: Scope) -> str:
    def call(name: str, *arguments: Any) -> str:
        return f"{name}({', '.join(expression(argument, scope) for argument in arguments)}"

    def chain(name: str, time: Any) -> str:
        initial = [] if tree.initial is tree.input else [tree.initial]
        order = getattr(tree, "order", 1)
        ending = ")" if order == 1 else f", order={expression(order, scope)})"
        return call(name, tree.input, time, *initial) + ending

    match tree:
        case trees.SmoothStructure() | trees.SmoothNStructure():
            return chain("smooth", tree.smooth_time)
        case trees.DelayStructure():
            return chain("material_delay", tree.delay_time)
        case trees.DelayNStructure():
            return chain("delay_n", tree.delay_time)
        case trees.DelayFixedStructure():
            return chain("delay_fixed", tree.delay_time)
        case trees.InitialStructure():
            return call("initial", tree.initial) + ")"
        case trees.SampleIfTrueStructure():
            return call("sample_if", tree.condition, tree.input, tree.initial) + ")"
        case trees.TrendStructure():
            return call("trend", tree.input, tree.average_time, tree.initial_trend) + ")"
        case trees.ForecastStructure():
            now, horizon = expression(tree.input, scope), expression(tree.horizon, scope)
            return f"({now} * (1 + {call('trend', tree.input, tree.average_time)}) * {horizon}))"
    raise ModelError("uses arrays, allocation or external data, which are not supported.")


def _numeral(value: float) -> str:
    return repr(float(value)).removesuffix(".0")
