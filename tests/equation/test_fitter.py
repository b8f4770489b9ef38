"""Constants are found with no starting values."""

from pathlib import Path

import numpy as np
import pytest

from atoll import Rejected
from atoll.tasks.bundled.equation.discovery.constants import fit_constants
from atoll.tasks.bundled.equation.discovery.expression import PARTIALS, compute, predict
from atoll.tasks.bundled.equation.discovery.fitting import Fit, fit
from atoll.tasks.bundled.equation.discovery.parsing import parse
from atoll.tasks.bundled.equation.discovery.printing import as_text
from benchmarks.equation import FORMS, Certified, is_recovered
from tests.equation.tables import rows_of

NIST = sorted((Path(__file__).resolve().parents[3] / "shared/data/nist").glob("*.dat"))


@pytest.mark.parametrize("path", NIST, ids=lambda path: path.stem)
def test_reaches_the_certified_residual(path):
    assert Certified.read(path).is_solved(seed=0)


@pytest.mark.parametrize("name", FORMS)
def test_fits_as_well_as_the_true_constants(name):
    assert is_recovered(*FORMS[name], seed=0)


@pytest.mark.parametrize("frequency", [0.776, 13.7, 61.3])
@pytest.mark.parametrize("times", [np.linspace(0, 40, 1000), None], ids=["even", "uneven"])
def test_finds_a_frequency_and_not_its_alias(frequency, times):
    t = np.random.default_rng(1).uniform(0, 40, 1000) if times is None else times
    rows = np.array([0.3 * t + 2 * np.sin(frequency * t + 1), t])
    fitted = fit(parse("a*sin(w*t + p) + b*t", ["t"]), rows)
    assert abs(fitted.params[1]) == pytest.approx(frequency, rel=1e-9)


@pytest.mark.parametrize("rate", [1e-6, 1e-3, 1, 1e3, 1e6])
def test_finds_constants_of_any_size(rate):
    x = np.linspace(0, 5, 100) / rate
    fitted = fit(parse("a*exp(-k*x) + c", ["x"]), np.array([(np.exp(-rate * x) + 3) / rate, x]))
    assert fitted.params == pytest.approx([1 / rate, rate, 3 / rate], rel=1e-7)


def test_the_same_rows_give_the_same_bits():
    rows = rows_of("2*sin(3*x)/(1 + x)", noise=0.1)
    first, second = (fit(parse("a*sin(b*x)/(c + x)", ["x", "z"]), rows) for _ in range(2))
    assert first.params.tolist() == second.params.tolist()


def test_constants_found_on_a_sample_are_polished_on_all_rows():
    rows = rows_of("2*exp(-0.7*x)", noise=0.3, count=50_000)
    fitted = fit(parse("a*exp(-b*x)", ["x", "z"]), rows)
    for nudge in ([1, 1.0001], [1, 0.9999], [1.0001, 1], [0.9999, 1]):
        assert fitted.mse(rows) < Fit(fitted.equation, fitted.params * nudge).mse(rows)


@pytest.mark.parametrize("form", ["a*log(-x)", "sin(a*x)/(x - x)", "exp(a*x) + sqrt(-x)", "1/0"])
def test_an_equation_that_is_never_finite_is_rejected(form):
    with pytest.raises(Rejected, match="finite on every training row"):
        fit(parse(form, ["x", "z"]), rows_of("x"))


@pytest.mark.parametrize("name", PARTIALS)
def test_derivatives_agree_with_differences(name):
    operands = ["a*x", "a*a/3"][: len(PARTIALS[name])]
    equation, x = parse(f"{name}({', '.join(operands)})", ["x"]), np.array([[0.1, 0.5, 0.9]])
    slope = compute(equation, x, np.array([0.8]), [0])[1][0]
    difference = (predict(equation, x, [0.8 + 1e-6]) - predict(equation, x, [0.8 - 1e-6])) / 2e-6
    assert slope + np.zeros(3) == pytest.approx(difference, rel=1e-6)


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("a*z + 9.81*x", "9.81*x"),
        ("a*z + 1.23*x", "9.8"),
        ("a*z + 7*x", "+ 7*x"),
        ("2*z + 1.23*x", "2*z + 1.23*x"),
    ],
)
def test_a_written_decimal_is_corrected_only_where_the_data_insist(written, shown):
    fitted = fit_constants(parse(written, ["x", "z"]), rows_of("2*z + 9.81*x", noise=0.001))
    assert shown in as_text(*fitted, ["x", "z"])
