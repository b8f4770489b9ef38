"""What a candidate may change, and by how much, always against the starting model.

A bound on a number means nothing if the equation around it can be rewritten. So a definition
either keeps its exact form, or is one that the user has freed altogether.
"""

import ast
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from atoll import Rejected

from .changes import Change, anatomy
from .language import Model, Variable
from .words import find, listed, percent_change, signed, text

EVERYTHING = "everything"
PARTS = {
    "constants": "constants",
    "tables": "a table's value at any x",
    "coefficients": "numbers inside equations",
    "initial_values": "initial values, and what serves only to set them",
}
USUAL_PARTS = ["constants", "tables", "coefficients"]
USUAL_BOUND = "50%"
LIMIT_WORDS = re.compile(
    r"±|\+/?-|\b(chang|adjust|alter(ed|s|\b)|modif|tweak|vary|varie"
    r"|constants|parameter|coefficient|tables?\b)",
    re.IGNORECASE,
)
PERCENTAGE = re.compile(r"(?<![\d.])(\d+(?:\.\d+)?)\s*(?:%|per ?cent)", re.IGNORECASE)
ROUNDING = 1e-9
"""Of a bound, so that 0.04 * 1.5 counts as 50% more."""


@dataclass(frozen=True)
class Freedom:
    percent: float = 0.0
    may_rewrite: bool = False

    @classmethod
    def of(cls, key: str, given: object) -> "Freedom":
        word = str(given).replace(" ", "").lower()
        if word in ("any", "rewrite"):
            return cls(math.inf, may_rewrite=word == "rewrite")
        if not re.fullmatch(r"0|\d+(\.\d+)?%", word):
            raise Rejected(
                f"params.may_change: {key} takes a percentage such as 50%, any or rewrite, "
                f"not {given!r}."
            )
        return cls(float(word.removesuffix("%")))

    def __str__(self) -> str:
        if self.may_rewrite:
            return "may be rewritten, and may use new variables"
        if math.isinf(self.percent):
            return "may take any value"
        return f"may change by at most {self.percent:g}%" if self.percent else "may not change"


class Limits:
    def __init__(
        self, start: Model, may_change: Any, keep: Sequence[str], guessed: Sequence[str] = ()
    ) -> None:
        """The `guessed` variables stay too, but it is not known that they are stocks."""
        self._start = start
        self._keep = list(dict.fromkeys([*guessed, *keep]))
        self._stocks = [name for name in keep if start.variables[name].kind == "stock"]
        self._is_free = may_change == EVERYTHING
        self._parts: dict[str, Freedom] = {}
        self._named: dict[str, Freedom] = {}
        self._only_initial = _only_initial(start)
        if not self._is_free:
            self._read(may_change)

    @property
    def may_add(self) -> bool:
        return self._is_free or any(freedom.may_rewrite for freedom in self._named.values())

    def check(self, model: Model, changes: Sequence[Change]) -> None:
        breaches = [*self._of_settings(model), *self._of_names(model)]
        breaches += [breach for change in changes if (breach := self._of_change(change))]
        if breaches:
            lines = "\n".join(f"- {breach}" for breach in breaches)
            raise Rejected(f"The model breaks its limits, against the starting model:\n{lines}")

    def describe(self) -> str:
        if self._is_free:
            return text("limits_free", keep=listed(map(self._as_kept, self._keep)))
        rules = [(PARTS[part], self._parts.get(part, Freedom())) for part in PARTS]
        lines = [f"- {what}: {freedom}" for what, freedom in (*rules, *self._named.items())]
        return text("limits", rules="\n".join(lines))

    def _as_kept(self, name: str) -> str:
        return f"{name} (as a stock)" if name in self._stocks else name

    def _read(self, given: Any) -> None:
        if not isinstance(given, Mapping):
            keys = given if isinstance(given, list) else [given]
            given = dict.fromkeys(map(str, keys), USUAL_BOUND)
        for key, value in given.items():
            freedom = Freedom.of(key, value)
            if key in PARTS and freedom.may_rewrite:
                raise Rejected(
                    f"params.may_change: only a variable can be rewritten, not {key}. "
                    f"To free the whole model, set params.may_change={EVERYTHING}."
                )
            if key in PARTS:
                self._parts[key] = freedom
            elif variable := find(self._start, str(key)):
                self._named[variable.name] = freedom
            else:
                raise Rejected(
                    f"params.may_change: {key!r} is no part ({', '.join(PARTS)}) and no variable "
                    f"({listed(v.label for v in self._start.variables.values())})."
                )

    def leaves_room(self) -> bool:
        variables = self._start.variables.values()
        return self.may_add or any(self._freedom(v).percent and anatomy(v)[1] for v in variables)

    def _freedom(self, variable: Variable) -> Freedom:
        if variable.kind == "stock" or variable.name in self._only_initial:
            part = "initial_values"
        else:
            part = {"constant": "constants", "table": "tables"}.get(variable.kind, "coefficients")
        return self._named.get(variable.name) or self._parts.get(part) or Freedom()

    def _of_settings(self, model: Model) -> Iterator[str]:
        for name in ("start", "stop", "dt", "save_every"):
            before, after = getattr(self._start.settings, name), getattr(model.settings, name)
            if before != after:
                yield f"{name} is frozen at {before!r}, and is now {after!r}."

    def _of_names(self, model: Model) -> Iterator[str]:
        recorded = {variable.name for variable in model.recorded}
        for name, before in self._start.variables.items():
            after = model.variables.get(name)
            if name in self._keep and name not in recorded:
                yield f"{name} must stay, as a variable with a value at each time."
            elif after and name in self._stocks and after.kind != "stock":
                yield f"{name} must stay a stock."
            elif after and after.label != before.label:
                yield f"{name} must keep its label, {before.label!r}."

    def _of_change(self, change: Change) -> str | None:
        name = change.variable.name
        if self._is_free or (change.before is None and self.may_add):
            return None
        if change.before is None or change.after is None:
            return f"{name} was {change.summary()}. No variable may be."
        freedom = self._freedom(change.before)
        if freedom.may_rewrite:
            return None
        if change.numbers is None and change.before.kind == "table":
            return (
                f"{name} must stay a table of its kind and, if it extrapolates, keep its x values."
            )
        if change.numbers is None:
            return f"{name} was rewritten. It must keep the form `{_formula(change.before)}`."
        old, new = max(change.numbers, key=lambda pair: abs(percent_change(*pair)))
        if abs(change.largest) <= freedom.percent * (1 + ROUNDING):
            return None
        what = f"{name}, as a curve" if change.before.kind == "table" else name
        return f"{what}: {old:.10g} became {new:.10g} ({signed(change.largest)}). It {freedom}."


def refuse_limits_in_words(goal: str) -> None:
    """The usual bound would silently stand in for one that the goal seems to set."""
    for sentence in filter(LIMIT_WORDS.search, re.split(r"[.;!?]\s", goal)):
        for percent in PERCENTAGE.findall(sentence):
            if f"{percent}%" != USUAL_BOUND:
                raise Rejected(text("needs_limits", percent=percent, usual=USUAL_BOUND))


def _formula(variable: Variable) -> str:
    return ast.unparse(variable.expression)[:300]


def _only_initial(model: Model) -> set[str]:
    """The variables that set stocks at the start, and drive nothing afterwards."""
    variables = model.variables.values()
    at_start = _reached(model, (v.initial for v in variables if v.initial))
    return at_start - _reached(model, (v.expression for v in variables if v.kind == "derivative"))


def _reached(model: Model, expressions: Iterable[ast.expr]) -> set[str]:
    pending, seen = list(expressions), set[str]()
    while pending:
        names = {node.id for node in ast.walk(pending.pop()) if isinstance(node, ast.Name)}
        for name in (names & model.variables.keys()) - seen:
            seen.add(name)
            if model.variables[name].kind not in ("stock", "table"):
                pending.append(model.variables[name].expression)
    return seen
