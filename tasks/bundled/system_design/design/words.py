"""Names as users type them, and figures and texts as they read them."""

import math
import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from string import Template

from atoll import Rejected

from .language import Model, Variable

LISTED = 30


def find(model: Model, name: str) -> Variable | None:
    """By name or label: exactly, or else whatever the case, spaces and underscores."""
    exact, folded = _by_spelling(model)
    return exact.get(name) or folded.get(_folded(name))


@lru_cache(maxsize=1)
def _by_spelling(model: Model) -> tuple[dict[str, Variable], dict[str, Variable]]:
    """Of two variables with one spelling, the first in the source has it."""
    pairs = [(name, v) for v in reversed([*model.variables.values()]) for name in (v.name, v.label)]
    return dict(pairs), {_folded(name): variable for name, variable in pairs}


def recorded(model: Model, name: str, key: str) -> str:
    """Return the model's own name for a variable that `params.<key>` wants the values of."""
    variable = find(model, name)
    if variable is None or not variable.is_recorded:
        known = listed(variable.label for variable in model.recorded)
        raise Rejected(f"params.{key}: the model records no {name!r}. It has: {known}.")
    return variable.name


def _folded(name: str) -> str:
    return re.sub(r"[\s_]+", "", name).casefold()


def listed(names: Iterable[str]) -> str:
    every = list(names)
    return ", ".join(every[:LISTED]) + (" and more" if len(every) > LISTED else "")


def titled(variable: Variable, source: str) -> str:
    """Its label, with the comment that follows it in the source."""
    node = variable.expression
    rest = source.encode().splitlines()[(node.end_lineno or 1) - 1][node.end_col_offset :]
    comment = rest.decode().partition("#")[2].strip()[:200]
    return f"{variable.label} ({comment})" if comment else variable.label


def percent_change(before: float, after: float) -> float:
    """Infinite where a zero became anything else."""
    if before == after:
        return 0.0
    return 100 * (after - before) / abs(before) if before else math.copysign(math.inf, after)


def signed(percent: float) -> str:
    return f"{percent:+.4g}%" if math.isfinite(percent) else "from zero"


def text(name: str, /, **values: object) -> str:
    template = Path(__file__).with_name("texts") / f"{name}.txt"
    return Template(template.read_text(encoding="utf-8")).substitute(values).strip()
