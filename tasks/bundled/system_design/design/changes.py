"""How a model differs from the starting one, variable by variable."""

import ast
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from .language import Model, Variable, lookup, number
from .words import percent_change, signed


@dataclass(frozen=True)
class Change:
    before: Variable | None
    after: Variable | None
    numbers: list[tuple[float, float]] | None = None
    """Each number before and after. None where more than numbers changed."""

    @property
    def variable(self) -> Variable:
        variable = self.before or self.after
        assert variable
        return variable

    @property
    def percents(self) -> list[float]:
        return [percent_change(old, new) for old, new in self.numbers or () if old != new]

    @property
    def largest(self) -> float:
        return max(self.percents, key=abs, default=0.0)

    def summary(self) -> str:
        """Holds none of the candidate's text."""
        if self.numbers is None:
            return "added" if not self.before else "rewritten" if self.after else "removed"
        if len(self.numbers) == 1:
            return f"{self.numbers[0][0]:.6g} to {self.numbers[0][1]:.6g} ({signed(self.largest)})"
        span = dict.fromkeys((signed(min(self.percents)), signed(max(self.percents))))
        return f"{len(self.percents)} of {len(self.numbers)} numbers, {' to '.join(span)}"

    def new_form(self) -> str:
        return ast.unparse(self.after.expression) if self.after and self.numbers is None else ""


def changes(start: Model, model: Model) -> list[Change]:
    found = []
    for name in {**start.variables, **model.variables}:
        before, after = start.variables.get(name), model.variables.get(name)
        if before is None or after is None:
            found.append(Change(before, after))
            continue
        before_alike, after_alike = _on_common_points(before, after)
        (old_form, old), (new_form, new) = anatomy(before_alike), anatomy(after_alike)
        if old_form != new_form:
            found.append(Change(before, after))
        elif old != new:
            found.append(Change(before, after, list(zip(old, new, strict=True))))
    return found


def _on_common_points(before: Variable, after: Variable) -> tuple[Variable, Variable]:
    """Restate two tables at every x that either has, so that they compare as curves."""
    pair = before, after
    grids = [[x for x, _ in variable.points] for variable in pair]
    # Past the ends of a table that extrapolates, its points bound nothing.
    if not all(grids) or grids[0] == grids[1] or before.interpolation == "extrapolate":
        return pair
    jumps = {x for grid in grids for x, next_x in pairwise(grid) if x == next_x}
    xs = sorted({*grids[0], *grids[1], *(math.nextafter(x, -math.inf) for x in jumps)})

    def restated(table: Variable) -> Variable:
        curve = lookup(table.points, table.interpolation)
        return replace(table, points=tuple((x, curve(x)) for x in xs))

    return restated(before), restated(after)


def anatomy(variable: Variable) -> tuple[list[object], list[float]]:
    """Split a definition into its form and its numbers. A table's x values belong to its form."""
    if variable.kind == "table":
        xs, ys = zip(*variable.points, strict=True)
        return ["table", variable.interpolation, xs], list(ys)
    numbers: list[float] = []
    form = list(_form(variable.initial or variable.expression, numbers))
    return [variable.kind, variable.non_negative, *form], numbers


def _form(node: object, numbers: list[float]) -> Iterator[object]:
    if isinstance(node, ast.expr) and (value := number(node)) is not None:
        numbers.append(value)
        yield float
    elif isinstance(node, ast.AST):
        yield type(node)
        for _, child in ast.iter_fields(node):
            yield from _form(child, numbers)
    elif isinstance(node, list):
        yield len(node)
        for child in node:
            yield from _form(child, numbers)
    else:
        yield node
