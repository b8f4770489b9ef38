"""The evaluator's fitter and the training rows, for analyses."""

import csv
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from discovery import constants, expression, printing, tracing  # type: ignore[import-not-found]
from numpy.typing import NDArray

PARAMS = 100

with Path(__file__).with_name("train.csv").open(encoding="utf-8", newline="") as _file:
    _names = next(csv.reader(_file))
train = dict(zip(_names, np.load(Path(__file__).with_name("train.npy")), strict=True))
"""Each column by name: the target, then the inputs in the order that `equation` takes them."""


@dataclass(frozen=True)
class Result:
    formula: str
    nmse: float
    size: int
    params: NDArray[np.float64]
    residuals: NDArray[np.float64]

    def __repr__(self) -> str:
        return f"{self.formula}  (nmse {self.nmse:.6g}, size {self.size})"


def fit(
    equation: Callable[..., object], columns: Mapping[str, NDArray[np.float64]] = train
) -> Result:
    """Fit `equation(<inputs>, params)` as a commit would. Other `columns` have the target first."""
    rows = np.array(list(columns.values()), dtype=float)
    tree = tracing.trace(equation, len(rows) - 1, PARAMS)
    fitted = constants.fit_constants(tree, rows)
    formula = printing.as_text(fitted.equation, fitted.params, list(columns)[1:])
    nmse = fitted.mse(rows) / float(rows[0].var())
    return Result(formula, nmse, expression.size(tree), fitted.params, fitted.residuals(rows))
