"""Settles what needs the whole model in view, and lays it out as source text."""

import ast
import textwrap
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache

from .document import TOO_DEEP, Document
from .language import ModelError, limits, number
from .translating import Statement, Translation

WIDTH = 100
_INTEGRATING = {"smooth", "material_delay", "delay_n", "trend"}


def write(document: Document) -> str:
    translation = Translation(document)
    statements = translation.statements
    if "save_every" not in statements:
        statements["save_every"] = Statement(document.settings["dt"], "dt")
    constants = _Constants(statements)
    _check_method(document.method, statements, constants)
    _limit_outflows(translation)
    settings = {name: constants.require(name) for name in limits.SETTINGS}
    if settings["save_every"] == settings["dt"]:
        del settings["save_every"]
    units = document.settings["stop"].units
    lines = _comment(f"Unit of time: {units}") if units else []
    lines += [f"{name} = {value!r}" for name, value in settings.items()]
    for name, statement in statements.items():
        if name not in limits.SETTINGS:
            lines += ["", *_lines(name, statement)]
    return "\n".join(lines) + "\n"


class _Constants(ast.NodeTransformer):
    """Works out what is arithmetic on constants alone."""

    def __init__(self, statements: Mapping[str, Statement]) -> None:
        self._statements = statements
        self._values: dict[str, float | None] = {}

    def of(self, code: str) -> float | None:
        try:
            return number(self.visit(_tree(code)))
        except RecursionError:
            return None

    def require(self, name: str) -> float:
        if (value := self.of(name)) is None:
            label = self._statements[name].definition.label
            raise ModelError(f"{label!r} is not a constant, and a changing clock is not supported.")
        return value

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id not in self._values:
            self._values[node.id] = None
            if (statement := self._statements.get(node.id)) and statement.rate is None:
                self._values[node.id] = self.of(statement.code)
        value = self._values[node.id]
        return node if value is None else ast.Constant(value)


def _check_method(method: str, statements: Mapping[str, Statement], constants: _Constants) -> None:
    """Another method is accepted only where it gives the same result: every rate is constant."""
    if method.lower() == "euler":
        return
    for statement in statements.values():
        is_curved = statement.rate is not None and constants.of(statement.rate) is None
        if is_curved or _names(statement.code) & _INTEGRATING:
            raise ModelError(
                f"it asks for the integration method {method!r}, and only Euler is supported. "
                "Choose Euler, with a shorter time step if need be."
            )


def _limit_outflows(translation: Translation) -> None:
    """Let a non-negative stock's outflows take, in turn, only what it holds and receives.

    Clipping the stock alone would let an empty one go on feeding others. A flow that drains
    several stocks has no one right limit, so there the clip is all that applies.
    """
    statements, names = translation.statements, translation.names
    definitions = translation.document.definitions
    drained = Counter(flow for definition in definitions.values() for flow in definition.outflows)
    for key, stock in definitions.items():
        if not getattr(stock.tree, "non_negative", False):
            continue
        for turn, outflow in enumerate(stock.outflows):
            flow = names.get(outflow, "")
            if drained[outflow] > 1 or flow not in statements or statements[flow].rate:
                continue
            others = [("+", k) for k in stock.inflows] + [("-", k) for k in stock.outflows[:turn]]
            available = f"{names[key]} / dt" + "".join(
                f" {sign} {names[k]}"
                for sign, k in others
                if k in names and not _needs(statements, names[k], flow, at_start=False)
            )
            wanted = statements[flow].code
            limited = f"min({wanted}, max({available}, 0))"
            if any(_needs(statements, name, flow, at_start=True) for name in _names(available)):
                limited = f"starting_as({limited}, {wanted})"
            statements[flow].code = limited


def _needs(statements: Mapping[str, Statement], name: str, other: str, at_start: bool) -> bool:
    seen, level = set(), {name}
    while level and other not in level:
        seen |= level
        known = [statements[name] for name in level if name in statements]
        level = {n for s in known if at_start or s.rate is None for n in _names(s.code)} - seen
    return bool(level)


def _lines(name: str, statement: Statement) -> list[str]:
    definition = statement.definition
    notes = f"{definition.notes} [{definition.units}]" if definition.units else definition.notes
    target = name if definition.label == name else f"{name}: {definition.label!r}"
    try:
        code = _tidy(statement.code)
        if statement.rate is None:
            return [*_comment(notes), f"{target} = {code}"]
        flag = ", non_negative=True" if definition.tree.non_negative else ""
        derivative = f"{limits.DERIVATIVE}{name} = {_tidy(statement.rate)}"
    except ModelError as error:
        raise ModelError(f"{definition.label!r}: {error}") from None
    return [*_comment(notes), f"{target} = stock({code}{flag})", derivative]


def _tidy(code: str) -> str:
    """Drop needless brackets. A lone number is written as a float, to be tuned as one."""
    tree = _tree(code)
    if isinstance(tree, ast.Constant):
        return repr(number(tree))
    try:
        return ast.unparse(tree)
    except RecursionError:
        raise ModelError(f"an equation {TOO_DEEP}") from None


def _comment(text: str) -> list[str]:
    plain = "".join(character if character.isprintable() else " " for character in text)
    return [f"# {line}" for line in textwrap.wrap(" ".join(plain.split()), WIDTH - 2)]


def _tree(code: str) -> ast.expr:
    try:
        return ast.parse(code, mode="eval").body
    except (SyntaxError, RecursionError, MemoryError):
        raise ModelError(f"an equation {TOO_DEEP}") from None


@lru_cache(maxsize=limits.MAX_VARIABLES)
def _names(code: str) -> frozenset[str]:
    return frozenset(node.id for node in ast.walk(_tree(code)) if isinstance(node, ast.Name))
