"""A model as data, the record of a run, and the limits on both."""

import ast
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

Kind: TypeAlias = Literal["stock", "constant", "table", "helper", "derivative"]
Points: TypeAlias = tuple[tuple[float, float], ...]

MAX_CHARACTERS = 500_000
MAX_VARIABLES = 5_000
MAX_NESTING = 100
MAX_MEMORIES = 500
MAX_ORDER = 100
MAX_STEPS = 1_000_000
MAX_OPERATIONS = 200_000_000
MAX_RECORDED = 10_000_000

SETTINGS = ("start", "stop", "dt", "save_every")
DERIVATIVE = "d_"


class ModelError(Exception):
    """A fault of the model. The message names the line, the variable or the limit."""


@dataclass(frozen=True, slots=True)
class Settings:
    start: float
    stop: float
    dt: float
    save_every: float

    @property
    def steps(self) -> int:
        """How many whole steps fit, allowing for rounding in `dt`."""
        return math.floor((self.stop - self.start) / self.dt + 1e-3)


@dataclass(frozen=True, slots=True)
class Variable:
    name: str
    kind: Kind
    label: str
    """The modeller's own name for it, which can be any text. By default, `name`."""
    line: int
    expression: ast.expr
    """All that stands to the right of the equals sign."""
    value: float | None = None
    """Of a constant, or of a stock at the start, if that is written in numbers alone."""
    initial: ast.expr | None = None
    """A stock's initial value."""
    non_negative: bool = False
    points: Points = ()
    interpolation: str = "linear"

    @property
    def is_recorded(self) -> bool:
        return self.kind not in ("table", "derivative")

    def error(self, problem: str) -> ModelError:
        known_as = "" if self.label == self.name else f" ({self.label!r})"
        return ModelError(f"line {self.line}: {self.name}{known_as} {problem}")


@dataclass(frozen=True, eq=False)
class Model:
    settings: Settings
    variables: Mapping[str, Variable]
    """By name, in the order of the source."""

    @property
    def recorded(self) -> list[Variable]:
        """The variables that get a column in the record."""
        return [v for v in self.variables.values() if v.is_recorded]


@dataclass(frozen=True, eq=False)
class Record:
    """A row holds the values at its time, before the step from there. All are finite."""

    time: NDArray[np.float64]
    columns: Mapping[str, NDArray[np.float64]]
