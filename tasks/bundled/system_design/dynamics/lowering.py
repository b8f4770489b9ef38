"""Checks each expression and restates it as equations in Python.

The Python is put together from this package's own words, numbered symbols and floats. No text of
the model is in it.
"""

import ast
import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache

from .functions import FUNCTIONS
from .memories import MEMORIES
from .model import DERIVATIVE, MAX_MEMORIES, MAX_ORDER, SETTINGS, Model, ModelError, Variable
from .syntax import ARITHMETIC, CALLABLE, COMPARISONS, bind, number, quote

# What a call costs beside an addition, roughly.
CALL_OPERATIONS = 5
MEMORY_OPERATIONS = 20


@dataclass(frozen=True, slots=True)
class Equation:
    owner: Variable
    at_start: str
    """The value while initial values are worked out."""
    each_step: str | None = None
    """None for what is set once, or carried from step to step."""
    in_loop: str | None = None
    """Stands in for `each_step` where that would close a loop."""
    update: str | None = None
    """A statement that ends each step."""


class Lowering:
    """`equations` are by symbol, and `symbols` by the name of a variable."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self.symbols = {name: f"v{index}" for index, name in enumerate(model.variables)}
        self.equations: dict[str, Equation] = {}
        self.streams: list[str] = []
        """A name for each source of noise, which outlasts edits to other variables."""
        self.operations = 0
        self._memories = 0
        for variable in model.variables.values():
            self._owner, self._draws = variable, 0
            if variable.kind != "table":
                self.equations[self.symbols[variable.name]] = self._equation(variable)

    def _equation(self, variable: Variable) -> Equation:
        if variable.initial is None:
            code = self._value(variable.expression)
            return Equation(variable, code, None if variable.kind == "constant" else code)
        stock, rate = self.symbols[variable.name], self.symbols[DERIVATIVE + variable.name]
        level = f"{stock} + dt * {rate}"
        level = f"max({level}, 0.0)" if variable.non_negative else level
        return Equation(variable, self._value(variable.initial), update=f"{stock} = {level}")

    def _value(self, node: ast.expr) -> str:
        self.operations += 1
        match node:
            case ast.Constant(int() | float()):
                if (value := number(node)) is None:
                    raise self._owner.error("has a number that is too large.")
                return repr(value)
            case ast.Name(name):
                return self._name(name)
            case ast.BinOp(left, op, right) if type(op) in ARITHMETIC:
                return ARITHMETIC[type(op)][0].format(self._value(left), self._value(right))
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                return f"({'-' if isinstance(sign, ast.USub) else '+'}{self._value(operand)})"
            case ast.IfExp(test, body, otherwise):
                return f"({self._value(body)} if {self._value(test)} else {self._value(otherwise)})"
            case ast.Call(ast.Name(name)):
                return self._call(name, node)
        return self._logic(node)

    def _logic(self, node: ast.expr) -> str:
        match node:
            case ast.UnaryOp(ast.Not(), operand):
                return f"(0.0 if {self._value(operand)} else 1.0)"
            case ast.BoolOp(op, values):
                word = " and " if isinstance(op, ast.And) else " or "
                return f"({word.join(map(self._value, values))})"
            case ast.Compare(left, ops, others) if all(type(op) in COMPARISONS for op in ops):
                links = zip(ops, map(self._value, others), strict=True)
                chain = " ".join(f"{COMPARISONS[type(op)]} {other}" for op, other in links)
                return f"(1.0 if {self._value(left)} {chain} else 0.0)"
            case ast.BinOp(op=ast.BitXor()):
                raise self._owner.error("uses ^. Write ** for a power.")
        raise self._owner.error(f"uses {quote(node)}, which is not part of the language.")

    def _name(self, name: str) -> str:
        if name == "t":
            return "t"
        if name == "pi" or name in SETTINGS:
            return f"({math.pi if name == 'pi' else float(getattr(self._model.settings, name))!r})"
        if name in CALLABLE or self._is_table(name):
            raise self._owner.error(f"uses {name} as a value. Call it: {name}(...).")
        if name not in self.symbols:
            raise self._unknown(name, ["t", *self.symbols])
        return self.symbols[name]

    def _call(self, name: str, call: ast.Call) -> str:
        self.operations += CALL_OPERATIONS
        if self._is_table(name):
            return f"{self.symbols[name]}({self._value(bind(call, 'x')['x'])})"
        if name in MEMORIES:
            return self._memory(name, call)
        if name in FUNCTIONS:
            return self._function(name, call)
        if name == "starting_as":
            x, initial = map(self._value, bind(call, "x, initial").values())
            return self._add(Equation(self._owner, initial, x))
        if name in ("stock", "table"):
            raise self._owner.error(f"has a {name} inside an expression. Give it its own line.")
        if name in self.symbols:
            raise self._owner.error(f"calls {name}, which is not a table.")
        raise self._unknown(name, [*CALLABLE, *filter(self._is_table, self.symbols)])

    def _function(self, name: str, call: ast.Call) -> str:
        if name in ("min", "max"):
            if len(call.args) < 2 or call.keywords:
                raise self._owner.error(f"must give {name} two or more values.")
            return f"{name}({', '.join(map(self._value, call.args))})"
        parameters = _parameters(FUNCTIONS[name])
        written = [
            key if default is inspect.Parameter.empty else f"{key}={default:g}"
            for key, default in parameters.items()
            if key not in ("t", "dt")
        ]
        given = {key: self._value(node) for key, node in bind(call, ", ".join(written)).items()}
        given |= {"t": "t", "dt": "dt"}
        arguments = [given.get(key) or repr(default) for key, default in parameters.items()]
        return f"{name}({', '.join(arguments)})"

    def _memory(self, name: str, call: ast.Call) -> str:
        self._memories += 1
        if self._memories > MAX_MEMORIES:
            raise self._owner.error(
                f"passes the limit of {MAX_MEMORIES} delays, smooths and draws."
            )
        kind, parameters = MEMORIES[name]
        nodes = bind(call, parameters)
        given = {key: self._lift(self._value(node)) for key, node in nodes.items()}
        for key, _, default in (parameter.partition("=") for parameter in parameters.split(", ")):
            given.setdefault(key, given.get(default) or repr(float(default or 0)))
        self.operations += MEMORY_OPERATIONS + CALL_OPERATIONS * self._stages(nodes.get("order"))
        given |= {"dt": "dt", "rng": f"rngs[{len(self.streams)}]"}
        if "rng" in _parameters(kind):
            self._draws += 1
            self.streams.append(f"{self._owner.name}/{self._draws}")

        def invoke(target: str, method: Callable[..., object], waits: bool = True) -> str:
            wanted = _parameters(method).items()
            keys = [
                key for key, default in wanted if key != "self" and (waits or default is not None)
            ]
            return f"{target}({', '.join(given[key] for key in keys)})"

        state = f"h{len(self.equations)}"
        advance = invoke(f"{state}.advance", kind.advance)
        self._add(Equation(self._owner, invoke(name, kind), update=advance))
        eager, patient = (invoke(f"{state}.read", kind.read, w) for w in (False, True))
        return self._add(Equation(self._owner, eager, patient, eager if eager != patient else None))

    def _stages(self, order: ast.expr | None) -> int:
        """The most stages that a chain of this order can have."""
        if order is None:
            return 0
        known = self._model.variables.get(order.id) if isinstance(order, ast.Name) else None
        value = known.value if known else number(order)
        return MAX_ORDER if value is None else int(min(max(value, 0), MAX_ORDER))

    def _lift(self, code: str) -> str:
        """Give a value a symbol of its own, which no update changes."""
        return self._add(Equation(self._owner, code, code))

    def _add(self, equation: Equation) -> str:
        symbol = f"h{len(self.equations)}"
        self.equations[symbol] = equation
        return symbol

    def _is_table(self, name: str) -> bool:
        return name in self.symbols and self._model.variables[name].kind == "table"

    def _unknown(self, name: str, known: list[str]) -> ModelError:
        close = get_close_matches(name[:100], known, n=1)
        hint = f" Did you mean {close[0]}?" if close else ""
        return self._owner.error(f"uses {name[:100]}, which is not defined.{hint}")


@cache
def _parameters(function: Callable[..., object]) -> dict[str, object]:
    """Each parameter's default, by its name."""
    return {name: p.default for name, p in inspect.signature(function).parameters.items()}
