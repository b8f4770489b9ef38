"""Runs a model by Euler's method, and says which variable went wrong if one does."""

import math
import traceback
from random import Random
from struct import Struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .compiling import FILENAME, Program, compile_model
from .functions import FUNCTIONS, lookup
from .memories import MEMORIES, Misuse
from .model import Model, ModelError, Record, Settings

_RUNTIME = {
    **FUNCTIONS,
    **{name: kind for name, (kind, _) in MEMORIES.items()},
    "__builtins__": {"OverflowError": OverflowError, "sum": sum},
    "power": math.pow,
    "isfinite": math.isfinite,
    "inf": math.inf,
}


def simulate(model: Model, seed: int = 0) -> Record:
    """Run from `start` to `stop`. A variable's noise depends only on its name and on `seed`."""
    program = compile_model(model)
    names = [variable.name for variable in model.recorded]
    scope: dict[str, Any] = {**_RUNTIME, "pack": Struct(f"{len(names)}d").pack}
    for table in model.variables.values():
        if table.kind == "table":
            scope[program.symbols[table.name]] = lookup(table.points, table.interpolation)
    exec(program.code, scope)

    settings = model.settings
    times, kept = _times(settings), _kept(settings)
    clock = zip(times.tolist(), kept.tolist(), [False] * settings.steps + [True], strict=True)
    rngs = [Random(f"{seed}/{stream}") for stream in program.streams]
    rows = bytearray()
    try:
        scope["run"](float(times[0]), settings.dt, clock, rngs, rows.extend)
    except (ArithmeticError, ValueError) as error:
        raise _explain(error, program) from None
    columns = np.frombuffer(rows).reshape(-1, len(names)).T.copy()
    return Record(times[kept], dict(zip(names, columns, strict=True)))


def _times(settings: Settings) -> NDArray[np.float64]:
    """Counted and then rounded, so that three steps of 0.1 come to 0.3 exactly."""
    times = settings.start + settings.dt * np.arange(settings.steps + 1, dtype=np.float64)
    places = 14 - math.floor(math.log10(max(abs(settings.start), abs(settings.stop), settings.dt)))
    return times.round(places) if 0 <= places <= 22 else times


def _kept(settings: Settings) -> NDArray[np.bool_]:
    """Mark the step nearest to each time to save, and the last."""
    share = min(settings.dt / settings.save_every, 1)
    saves = np.floor((np.arange(-1, settings.steps + 1) + 0.5) * share)
    kept = np.diff(saves) > 0
    kept[[0, -1]] = True
    return kept


def _explain(error: Exception, program: Program) -> ModelError:
    frames = traceback.walk_tb(error.__traceback__)
    frame, line = next(entry for entry in frames if entry[0].f_code.co_filename == FILENAME)
    values = frame.f_locals
    when = f"at t = {values['t']:.10g}."
    numbers = [(owner, values.get(symbol)) for symbol, owner in program.owners.items()]
    sizes = [(owner, abs(value)) for owner, value in numbers if isinstance(value, float)]
    for owner, size in sizes:
        if not math.isfinite(size):
            return owner.error(f"{'is NaN' if math.isnan(size) else 'diverges'} {when}")
    if line not in program.lines:
        return max(sizes, key=lambda pair: pair[1])[0].error(f"diverges {when}")
    match error:
        case Misuse():
            problem = str(error)
        case ZeroDivisionError():
            problem = "divides by zero"
        case OverflowError():
            problem = "diverges"
        case _:
            problem = "is NaN (a root, logarithm, power or the like is undefined)"
    return program.lines[line].error(f"{problem} {when}")
