"""Pruning, the verdict on a known equation, and the ways in which an equation is written out."""

import time

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from atoll.tasks.bundled.equation.discovery.expression import (
    ARITY,
    INPUT,
    Node,
    number,
    predict,
    size,
)
from atoll.tasks.bundled.equation.discovery.fitting import Fit, fit
from atoll.tasks.bundled.equation.discovery.parsing import parse
from atoll.tasks.bundled.equation.discovery.printing import as_python, as_text
from atoll.tasks.bundled.equation.discovery.pruning import prune
from atoll.tasks.bundled.equation.discovery.significance import Yardstick
from atoll.tasks.bundled.equation.discovery.typesetting import as_latex
from atoll.tasks.bundled.equation.discovery.verdict import verdict
from tests.equation.tables import rows_of

NAMES = ["x", "z"]


def fitted(form, rows):
    return fit(parse(form, NAMES), rows)


@pytest.mark.parametrize("noise", [0, 1e-9, 0.02])
@pytest.mark.parametrize(
    ("truth", "padded"),
    [
        ("3*x**2 - 5*z", "a*x**2 + b*z + c*x*z + d + e*sin(z)"),
        ("3*x**2 - 5*z", "a*x**n + b*z*(1 + c*x) + d*z"),
        ("4*exp(-0.7*x)", "a*exp(b*x + c*z + d) + e*x"),
        ("3*x/(1.7 + x)", "(a*x + d)/(b + x + c*z)"),
        ("3*x**1.5", "a*x**n + b*sin(w*z)"),
        ("3*sin(2.3*x)", "a*sin(w*x + p) + b*cos(z)"),
    ],
)
def test_pruning_leaves_the_true_equation(truth, padded, noise):
    rows = rows_of(truth, noise)
    pruned = prune(fitted(padded, rows), rows)
    assert size(pruned.equation) == size(parse(truth, NAMES)), as_text(*pruned, NAMES)
    assert verdict(pruned, fitted(truth, rows), rows) == "exact"


@pytest.mark.parametrize(("small", "noise", "count"), [(1e-6, 0, 400), (0.002, 0.01, 100_000)])
def test_a_small_term_stays_if_the_rows_show_it(small, noise, count):
    rows = rows_of(f"3*x + {small}*z", noise, count)
    assert size(prune(fitted("a*x + b*z", rows), rows).equation) == 7


def test_the_longest_equation_is_pruned_well_within_the_time_limit():
    rng, names = np.random.default_rng(0), [f"x{n}" for n in range(37)]
    rows = rng.normal(size=(38, 200))
    rows[0] = 2 * rows[1] + 3
    long = fit(parse(" + ".join(["c", *(f"k{name}*{name}" for name in names)]), names), rows)
    began = time.thread_time()
    assert size(prune(long, rows).equation) == 5
    assert time.thread_time() - began < 20


def test_an_equation_that_is_wild_on_one_row_is_not_as_good():
    rows = rows_of("3*x", noise=0.05)
    wild = fitted(f"3*x + where(x < {np.sort(rows[1])[1]}, 1000, 0)", rows)
    assert not Yardstick(fitted("3*x", rows), rows, trained_on=False).accepts(wild)


@pytest.mark.parametrize(
    ("truth", "found", "expected"),
    [
        ("2*x*z + 3*x", "a*x*(z + b)", "exact"),
        ("2*x/(0.7 + x)", "1/(a + b/x)", "exact"),
        ("2*x**1.5", "a*x*sqrt(x)", "exact"),
        ("2*sin(x + 0.4)", "a*sin(x) + b*cos(x)", "exact"),
        ("12 + 3*x - 4.9*x**2", "a + b*(x - c)**2", "exact"),
        ("2*x + 3", "a*x + b + 1e-5*z", "extra terms"),
        ("2*x/(0.7 + x)", "a*x/(b + x + 1e-5*z)", "extra terms"),
        ("2*x + 1e-4*z", "a*x + b", "not recovered"),
        ("exp(x/9)", "a + b*x + c*x**2 + d*x**3", "not recovered"),
        ("2*x**2", "a*x", "not recovered"),
    ],
)
@pytest.mark.parametrize("noise", [0, 0.01])
def test_verdicts(truth, found, expected, noise):
    rows = rows_of(truth, noise)
    assert verdict(fitted(found, rows), fitted(truth, rows), rows) == expected


@pytest.mark.parametrize(
    ("truth", "found", "expected"),
    [
        ("3 + (x - 1.7e9)/300", "a*x + b", "exact"),
        ("15 + 4*sin(0.05*x + 1)", "a + b*sin(w*x + p)", "exact"),
        ("15*exp((1.7e9 - x)/200)", "exp(a*x + b)", "exact"),
        ("5/(1 + exp((1700000300 - x)/60))", "a/(1 + exp(b*x + c))", "exact"),
        ("5*tanh((x - 1700000300)/60)", "a*tanh(x/b - c)", "exact"),
        ("5*tanh((x - 1700000300)/60)", "a*tanh(c - b*x)", "exact"),
        ("15 + 4*sin(0.05*x + 1) + 1e-3*z", "a + b*sin(w*x + p)", "not recovered"),
        ("exp((x - 1.7e9)/9000)", "a*x + b", "not recovered"),
    ],
)
def test_verdicts_on_ten_minutes_of_unix_times(truth, found, expected):
    rows = rows_of("x")
    rows[1] = 1.7e9 + 170 * rows[1]
    clean = predict(parse(truth, NAMES), rows[1:])
    rows[0] = clean + np.random.default_rng(0).normal(0, 0.01 * clean.std(), len(clean))
    winner = prune(fitted(found, rows), rows)
    assert verdict(winner, fitted(truth, rows), rows) == expected


leaves = st.sampled_from([Node(INPUT, (), 0), Node(INPUT, (), 1), *map(number, (-1.5, 2, 0.3))])
operators = st.sampled_from([*ARITY, *["add", "subtract", "multiply", "divide", "negative"] * 5])
trees = st.recursive(
    leaves,
    lambda parts: operators.flatmap(
        lambda op: st.tuples(*[parts] * ARITY[op]).map(lambda args: Node(op, args))
    ),
    max_leaves=7,
)


@given(trees)
@settings(max_examples=200)
def test_text_and_python_mean_what_the_tree_means(tree):
    inputs, none = rows_of("x", count=20)[1:], np.zeros(0)
    expected = predict(tree, inputs)
    if np.isfinite(expected).all():
        shown = predict(parse(as_text(tree, none, NAMES), NAMES), inputs)
        assert shown == pytest.approx(expected)
        with np.errstate(all="ignore"):
            ran = eval(as_python(tree, none, NAMES), {"np": np, "x": inputs[0], "z": inputs[1]})
        assert ran + np.zeros(20) == pytest.approx(expected)
        assert as_latex(Fit(tree, none), "y", NAMES).startswith("y = ")


def test_latex_sets_words_upright_and_letters_as_mathematics():
    names = ["omega", "T_0", "flow_rate"]
    equation = Fit(parse("2.5e-7*omega**2/T_0 + -3*abs(flow_rate)", names), np.zeros(0))
    assert as_latex(equation, "F", names) == (
        r"F = - 3\,\left|{\mathrm{flow\_rate}}\right| + \frac{2.5 \cdot 10^{-7}\,\omega^{2}}{T_{0}}"
    )


@pytest.mark.parametrize(
    ("name", "latex"),
    [("λ", r"\lambda"), ("ω0", r"\omega_{0}"), ("ΔT", r"\mathrm{{\Delta}T}")],
)
def test_latex_spells_greek_letters_as_commands(name, latex):
    assert as_latex(Fit(parse(name, [name]), np.zeros(0)), "y", [name]) == f"y = {latex}"
