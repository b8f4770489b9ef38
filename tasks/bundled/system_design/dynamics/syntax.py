"""What the language's words and operators are, and how a call's arguments are matched."""

import ast
import math
import operator
from collections.abc import Callable

from .functions import FUNCTIONS
from .memories import MEMORIES
from .model import SETTINGS, ModelError

CALLABLE = frozenset({*FUNCTIONS, *MEMORIES, "starting_as"})
RESERVED = frozenset({*CALLABLE, *SETTINGS, "stock", "table", "t", "pi"})

ARITHMETIC: dict[type[ast.AST], tuple[str, Callable[[float, float], float]]] = {
    ast.Add: ("({} + {})", operator.add),
    ast.Sub: ("({} - {})", operator.sub),
    ast.Mult: ("({} * {})", operator.mul),
    ast.Div: ("({} / {})", operator.truediv),
    ast.FloorDiv: ("({} // {})", operator.floordiv),
    ast.Mod: ("({} % {})", operator.mod),
    # Python's own operator would give a complex number for a root of a negative one.
    ast.Pow: ("power({}, {})", math.pow),
}
COMPARISONS: dict[type[ast.AST], str] = {
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "==",
    ast.NotEq: "!=",
}


def number(node: ast.expr) -> float | None:
    """Return the value of arithmetic on numbers alone. None if it is not that, or is not finite."""
    try:
        match node:
            case ast.Constant(int() | float() as literal):
                value = float(literal)
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                if (size := number(operand)) is None:
                    return None
                value = -size if isinstance(sign, ast.USub) else size
            case ast.BinOp(left, op, right) if type(op) in ARITHMETIC:
                if (a := number(left)) is None or (b := number(right)) is None:
                    return None
                value = ARITHMETIC[type(op)][1](a, b)
            case _:
                return None
    except (ArithmeticError, ValueError):
        return None
    return value if math.isfinite(value) else None


def bind(call: ast.Call, parameters: str) -> dict[str, ast.expr]:
    """Match arguments to `parameters`, such as "x, order=1". Those left out stay out."""
    declared = [parameter.partition("=") for parameter in parameters.split(", ")]
    names = [name for name, _, _ in declared]
    bound = dict(zip(names, call.args, strict=False))
    bound |= {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg in names}
    is_whole = all(name in bound for name, optional, _ in declared if not optional)
    if not is_whole or len(bound) != len(call.args) + len(call.keywords):
        usage = f"{ast.unparse(call.func)}({parameters})"
        raise ModelError(f"line {call.lineno}: the arguments do not fit {usage}.")
    return {name: bound[name] for name in names if name in bound}


def quote(node: ast.AST) -> str:
    try:
        text = ast.unparse(node).partition("\n")[0]
    except ValueError:  # Python refuses to print a very long integer.
        return "this"
    return f"`{text[:60]}...`" if len(text) > 60 else f"`{text}`"
