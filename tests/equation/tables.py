"""Made-up measurements, and programs that explain them."""

import numpy as np

from atoll.tasks.bundled.equation.discovery.expression import predict
from atoll.tasks.bundled.equation.discovery.parsing import parse
from tests.support.tasks import as_program


def rows_of(formula, noise=0.0, count=400, seed=0):
    """The target, x and z. `noise` is a share of the target's standard deviation."""
    rng = np.random.default_rng(seed)
    inputs = rng.uniform(0.5, 4, (2, count))
    clean = predict(parse(formula, ["x", "z"]), inputs)
    return np.vstack([clean + noise * clean.std() * rng.standard_normal(count), inputs])


def save(path, rows, header="y,x,z"):
    np.savetxt(path, rows.T, "%.17g", ",", header=header, comments="", encoding="utf-8")
    return path


def source(formula, inputs="x, z"):
    return f"import numpy as np\ndef equation({inputs}, p):\n    return {formula}\n"


def program(formula, inputs="x, z"):
    return as_program(source(formula, inputs))
