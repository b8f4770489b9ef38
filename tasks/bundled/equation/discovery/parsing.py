"""Reads an equation as a person types it."""

import ast
import math
from collections.abc import Sequence

from .expression import INPUT, PARAM, Node, number
from .tracing import Symbol, apply

OPERATORS: dict[type, str] = {
    ast.Add: "add",
    ast.Sub: "subtract",
    ast.Mult: "multiply",
    ast.Div: "divide",
    ast.Pow: "power",
    ast.USub: "negative",
    ast.UAdd: "positive",
    ast.Lt: "less",
    ast.LtE: "less_equal",
    ast.Gt: "greater",
    ast.GtE: "greater_equal",
}
ALIASES = {"ln": "log", "atan": "arctan", "asin": "arcsin", "max": "maximum", "min": "minimum"}


def parse(text: str, inputs: Sequence[str]) -> Node:
    """A name that is no input is a constant to fit. Raises SyntaxError, TypeError or ValueError."""
    known = {"pi": number(math.pi)} | {name: Node(INPUT, (), i) for i, name in enumerate(inputs)}
    constants: dict[str, Node] = {}

    def build(part: ast.expr) -> Symbol:
        match part:
            case ast.Constant(value=int(value) | float(value)):
                return Symbol(number(value))
            case ast.Name(id=name) | ast.Attribute(attr=name) if name in known:
                return Symbol(known[name])
            case ast.Name(id=name):
                return Symbol(constants.setdefault(name, Node(PARAM, (), len(constants))))
            case ast.UnaryOp(op=op, operand=operand) if type(op) in OPERATORS:
                return apply(OPERATORS[type(op)], build(operand))
            case (
                ast.BinOp(left=left, op=op, right=right)
                | ast.Compare(left=left, ops=[op], comparators=[right])
            ) if type(op) in OPERATORS:
                return apply(OPERATORS[type(op)], build(left), build(right))
            case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name), args=args):
                return apply(ALIASES.get(name.lower(), name.lower()), *map(build, args))
        raise ValueError(f"{ast.unparse(part)!r} is not arithmetic")

    match ast.parse(text.strip().replace("^", "**")).body:
        case [ast.Expr(value=formula) | ast.Assign(value=formula)]:
            return build(formula).node
    raise ValueError("it is not one formula")
