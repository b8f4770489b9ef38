"""The default data: a driven Duffing oscillator with quadratic drag."""

from typing import Any

import numpy as np

from .table import Measurements

TRUTH = "0.8*sin(t) - 0.3*v*abs(v) - 1.5*x - 0.5*x**3"
ABOUT = "The motion of a driven, damped, nonlinear oscillator."
VARIABLES = {"dv_dt": "acceleration", "x": "position", "t": "time", "v": "velocity"}


def simulate() -> Measurements:
    from scipy.integrate import solve_ivp  # slow to import, and only for the default data

    t = np.sort(np.random.default_rng(0).uniform(0, 40, 1000))
    x, v = solve_ivp(_motion, (0, 40), [2, 0], t_eval=t, rtol=1e-10, atol=1e-12).y
    return Measurements(list(VARIABLES), np.array([_motion(t, (x, v))[1], x, t, v]), [])


def _motion(t: Any, state: Any) -> Any:
    x, v = state
    return v, 0.8 * np.sin(t) - 0.3 * v * np.abs(v) - 1.5 * x - 0.5 * x**3
