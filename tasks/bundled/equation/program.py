"""Stands in for the starting program, which `prepare` writes for the columns of the data."""

import numpy as np


def equation(x: np.ndarray, params: np.ndarray) -> np.ndarray:
    return np.asarray(params[0] + params[1] * x)
