"""The `dynamics` package, which in the sandbox is a top-level one."""

from typing import TYPE_CHECKING

if TYPE_CHECKING or __package__ != "design":
    from .. import dynamics
    from ..dynamics import Model, ModelError, Record, Variable, parse, simulate
    from ..dynamics.compiling import compile_model
    from ..dynamics.functions import lookup
    from ..dynamics.syntax import RESERVED, number
else:
    import dynamics
    from dynamics import Model, ModelError, Record, Variable, parse, simulate
    from dynamics.compiling import compile_model
    from dynamics.functions import lookup
    from dynamics.syntax import RESERVED, number

__all__ = [
    "MANUAL",
    "RESERVED",
    "Model",
    "ModelError",
    "Record",
    "Variable",
    "has_noise",
    "lookup",
    "number",
    "parse",
    "simulate",
]

MANUAL = dynamics.__doc__ or ""


def has_noise(model: Model) -> bool:
    return bool(compile_model(model).streams)
