"""Each format's functions in the model language, by name and number of arguments.

A name with no count is a value. A count of `*` joins two or more arguments into `{0}`.
"""

_PLAIN = ["abs", "exp", "sqrt", "sin", "cos", "tan", "sinh", "cosh", "tanh"]

_COMMON = {
    **{f"{name}/1": f"{name}({{0}})" for name in _PLAIN},
    "time": "t",
    "time_step": "dt",
    "initial_time": "start",
    "final_time": "stop",
    "saveper": "save_every",
    "pi": "pi",
    "pi/0": "pi",
    "identity/1": "{0}",
    "arcsin/1": "asin({0})",
    "arccos/1": "acos({0})",
    "arctan/1": "atan({0})",
    "ln/1": "log({0})",
    "gammaln/1": "lgamma({0})",
    "min/*": "min({0})",
    "max/*": "max({0})",
    "if_then_else/3": "{1} if {0} else {2}",
    "step/2": "step({0}, {1})",
    "ramp/2": "ramp({0}, {1})",
    "ramp/3": "ramp({0}, {1}, {2})",
}

VENSIM = {
    **_COMMON,
    "gamma_ln/1": "lgamma({0})",
    "log/2": "log({0}, {1})",
    "power/2": "{0} ** {1}",
    "integer/1": "trunc({0})",
    "modulo/2": "fmod({0}, {1})",
    "quantum/2": "{1} * trunc({0} / {1}) if {1} > 0 else {0}",
    "xidz/3": "safe_divide({0}, {1}, {2}, tiny=1e-6)",
    "zidz/2": "safe_divide({0}, {1}, tiny=1e-6)",
    "active_initial/2": "starting_as({0}, {1})",
    "reinitial/1": "initial({0})",
    "pulse/2": "pulse({0}, {1})",
    # PySD has swapped the width and the interval.
    "pulse_train/4": "pulse({0}, {2}, {1}, {3})",
    "delay_information/3": "delay({0}, max({1}, dt), {2})",
    # The last argument is a seed, which is the evaluator's to choose.
    "random_0_1/0": "uniform(0, 1)",
    "random_uniform/3": "uniform({0}, {1})",
    "random_normal/5": "normal({2}, {3}, low={0}, high={1})",
    "random_exponential/5": "{2} + exponential({3}, low={0} - {2}, high={1} - {2})",
}


def _with_initial(name: str, count: int, call: str, order: str = "") -> dict[str, str]:
    """A smooth or delay, without and with an initial value as its last argument."""
    return {
        f"{name}/{count}": f"{call}({{0}}, {{1}}{order})",
        f"{name}/{count + 1}": f"{call}({{0}}, {{1}}, {{{count}}}{order})",
    }


def _with_seed(name: str, count: int, draw: str) -> dict[str, str]:
    return {f"{name}/{count}": draw, f"{name}/{count + 1}": draw}


XMILE = {
    **_COMMON,
    **_with_initial("smth1", 2, "smooth"),
    **_with_initial("smth3", 2, "smooth", ", order=3"),
    **_with_initial("smthn", 3, "smooth", ", order={2}"),
    **_with_initial("delay1", 2, "material_delay"),
    **_with_initial("delay3", 2, "material_delay", ", order=3"),
    **_with_initial("delayn", 3, "material_delay", ", order={2}"),
    **_with_initial("delay", 2, "delay"),
    **_with_initial("trend", 2, "trend"),
    **_with_seed("random", 2, "uniform({0}, {1})"),
    **_with_seed("normal", 2, "normal({0}, {1})"),
    **_with_seed("exprnd", 1, "exponential({0})"),
    **_with_seed("montecarlo", 1, "uniform(0, 100) < {0} * dt"),
    **_with_seed(
        "lognormal",
        2,
        "{0} * exp(normal(0, sqrt(log(1 + ({1} / {0}) ** 2)))) / sqrt(1 + ({1} / {0}) ** 2)",
    ),
    "time/0": "t",
    "dt/0": "dt",
    "dt": "dt",
    "starttime": "start",
    "stoptime": "stop",
    "inf": "1e300",
    "log10/1": "log10({0})",
    "int/1": "floor({0})",
    "round/1": "floor({0} + 0.5)",
    "mod/2": "{0} % {1}",
    "percent/1": "100 * {0}",
    "min/1": "{0}",
    "max/1": "{0}",
    "safediv/2": "safe_divide({0}, {1})",
    "safediv/3": "safe_divide({0}, {1}, {2})",
    "init/1": "initial({0})",
    "previous/1": "previous({0}, 0)",
    "previous/2": "previous({0}, {1})",
    "forcst/3": "{0} * (1 + trend({0}, {1}) * {2})",
    "forcst/4": "{0} * (1 + trend({0}, {1}, {3}) * {2})",
    "ramp/1": "ramp({0}, start)",
    "pulse/1": "{0} / dt * pulse(start, dt)",
    "pulse/2": "{0} / dt * pulse({1}, dt)",
    "pulse/3": "{0} / dt * pulse({1}, dt, {2})",
    "sinwave/2": "{0} * sin(2 * pi * t / {1})",
    "coswave/2": "{0} * cos(2 * pi * t / {1})",
    "counter/2": "{0} + (t - start) % ({1} - {0})",
}

# Vensim's exports keep its own rounding, which is toward zero.
XMILE_FROM_VENSIM = {**XMILE, "int/1": VENSIM["integer/1"], "mod/2": VENSIM["modulo/2"]}
