"""A goal as a formula over a run, such as `final(P) / peak(POL)`."""

import ast
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from atoll import Context, Rejected

from .aim import SPLITS, Aim
from .changes import Change
from .facts import MEASURES
from .language import Model, Record, number
from .settings import Settings
from .words import recorded, text

MOST_PARTS = 500
OPERATORS: dict[type[ast.AST], Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
}
OF_ONE: dict[str, Callable[[float], float]] = {"abs": abs, "log": math.log, "sqrt": math.sqrt}

Formula = Callable[[Record, Record], float]
"""Takes a run, and the starting model's run with the same seed."""


class Numeric(Aim):
    def __init__(self, start: Model, settings: Settings, context: Context) -> None:
        super().__init__(start, settings, context)
        self._way = "minimize" if settings.maximize is None else "maximize"
        self._written: str = getattr(settings, self._way).strip()
        try:
            tree = ast.parse(self._written, mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise self._wrong("this is no formula") from None
        if len(list(ast.walk(tree))) > MOST_PARTS:
            raise self._wrong(f"it has more than {MOST_PARTS} parts")
        self._formula = self._compiled(tree)

    def statement(self) -> str:
        return f"{self._way.capitalize()} {self._written}"

    def terms(self) -> dict[str, Any]:
        return {
            "description": text(
                "goal_in_numbers",
                goal=self.statement(),
                words=text("formula"),
                last_seed=self.settings.seeds - 1,
            ),
            "objective": {"metric": "score", "goal": self._way},
            "splits": SPLITS,
        }

    def score(self, model: Model, changes: Sequence[Change], split: str) -> dict[str, Any]:
        before, after = self.runs(self.start, split), self.runs(model, split)
        # A model without noise has one run, which stands for every seed.
        seeds = range(max(len(before), len(after)))
        try:
            values = [self._formula(after[n % len(after)], before[n % len(before)]) for n in seeds]
        except (ArithmeticError, ValueError) as error:
            raise Rejected(f"The goal's formula has no value for this model: {error}.") from None
        return {"score": sum(values) / len(values), "feedback": self.digest(before, after)}

    def _compiled(self, node: ast.expr) -> Formula:
        if (value := number(node)) is not None:
            return lambda run, before: value
        match node:
            case ast.UnaryOp(ast.USub(), operand):
                inner = self._compiled(operand)
                return lambda run, before: -inner(run, before)
            case ast.BinOp(left, op, right) if type(op) in OPERATORS:
                apply, a, b = OPERATORS[type(op)], self._compiled(left), self._compiled(right)
                return lambda run, before: apply(a(run, before), b(run, before))
            case ast.Call(ast.Name(name), arguments, []):
                return self._call(name, arguments)
        raise self._wrong(f"`{ast.unparse(node)[:60]}` cannot stand there")

    def _call(self, name: str, arguments: list[ast.expr]) -> Formula:
        match name, arguments:
            case _, [ast.Name(given) | ast.Constant(str(given))] if name in MEASURES:
                variable = self._variable(given)
                return lambda run, _: MEASURES[name](run.time, run.columns[variable])
            case "at", [ast.Name(given) | ast.Constant(str(given)), when]:
                variable, time, clock = self._variable(given), number(when), self.start.settings
                if time is None or not clock.start <= time <= clock.stop:
                    raise self._wrong(f"`at` takes a time from {clock.start:g} to {clock.stop:g}")
                return lambda run, _: float(np.interp(time, run.time, run.columns[variable]))
            case "before", [argument]:
                inner = self._compiled(argument)
                return lambda _, before: inner(before, before)
            case _, [argument] if name in OF_ONE:
                inner = self._compiled(argument)
                return lambda run, before: OF_ONE[name](inner(run, before))
            case "min" | "max", [_, _, *_]:
                parts, pick = list(map(self._compiled, arguments)), min if name == "min" else max
                return lambda run, before: pick(part(run, before) for part in parts)
        raise self._wrong(f"`{name[:60]}` is no function of those arguments")

    def _variable(self, given: str) -> str:
        self.named.append(recorded(self.start, given, self._way))
        return self.named[-1]

    def _wrong(self, problem: str) -> Rejected:
        return Rejected(f"params.{self._way}: {problem}.\n{text('formula')}")
