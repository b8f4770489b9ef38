"""Assembles a model's equations into one function that runs it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from types import CodeType

from .lowering import Lowering
from .model import MAX_OPERATIONS, MAX_RECORDED, Model, ModelError, Variable
from .ordering import order_start, order_step

FILENAME = "<model>"


@dataclass(frozen=True, slots=True)
class Program:
    code: CodeType
    """Defines `run(t, dt, clock, rngs, keep)`. `clock` yields each time and whether to keep it."""
    symbols: Mapping[str, str]
    streams: list[str]
    owners: Mapping[str, Variable]
    """By symbol, each after those that it is computed from within a step."""
    lines: Mapping[int, Variable]


@lru_cache(maxsize=16)
def compile_model(model: Model) -> Program:
    lowering = Lowering(model)
    _check_size(model, lowering.operations)
    equations, symbols = lowering.equations, lowering.symbols
    each_step, at_start = order_step(equations), order_start(equations)
    carried = [symbol for symbol in at_start if symbol not in each_step]
    row = [symbols[variable.name] for variable in model.recorded]
    unrecorded = sorted(each_step.keys() - set(row))

    lines: list[tuple[str | None, str]] = [(None, "def run(t, dt, clock, rngs, keep):")]
    lines += [(symbol, f" {symbol} = {code}") for symbol, code in at_start.items()]
    lines += [(None, " for t, is_kept, is_last in clock:")]
    lines += [(symbol, f"  {symbol} = {code}") for symbol, code in each_step.items()]
    lines += [
        (None, f"  row = ({', '.join(row)},)"),
        # One sum is the cheapest way to notice any infinity or NaN.
        (None, f"  if not isfinite(sum(({', '.join([*unrecorded, '0.0'])},), sum(row))):"),
        (None, "   raise OverflowError"),
        (None, "  if is_kept: keep(pack(*row))"),
        (None, "  if is_last: return"),
    ]
    lines += [(symbol, f"  {e.update}") for symbol, e in equations.items() if e.update]
    return Program(
        compile("\n".join(text for _, text in lines), FILENAME, "exec"),
        symbols,
        lowering.streams,
        {symbol: equations[symbol].owner for symbol in [*carried, *each_step]},
        {n: equations[symbol].owner for n, (symbol, _) in enumerate(lines, start=1) if symbol},
    )


def _check_size(model: Model, operations: int) -> None:
    settings = model.settings
    if operations * settings.steps > MAX_OPERATIONS:
        raise ModelError(
            f"{settings.steps:,} steps of {operations:,} operations each are over the limit of "
            f"{MAX_OPERATIONS:,} operations."
        )
    rows = int(settings.steps * min(settings.dt / settings.save_every, 1)) + 1
    if rows * len(model.recorded) > MAX_RECORDED:
        raise ModelError(
            f"{rows:,} rows of {len(model.recorded):,} variables are over the limit of "
            f"{MAX_RECORDED:,} recorded values."
        )
