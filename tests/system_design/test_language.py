"""What the model language computes, and what it says about a model that is wrong."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from atoll.tasks.bundled.system_design import dynamics
from atoll.tasks.bundled.system_design.dynamics import ModelError, parse, simulate


def run(body, stop=5, dt=1, seed=0):
    return simulate(parse(f"start = 0; stop = {stop}; dt = {dt}\n{body}"), seed)


def values(expression, **clock):
    return run(f"y = {expression}", **clock).columns["y"].tolist()


def test_the_documented_example_runs():
    example = dynamics.__doc__.split("in any order.\n")[1].split("\nExpressions")[0]
    model = parse("\n".join(line.strip() for line in example.splitlines()))
    assert {name: v.kind for name, v in model.variables.items()} == {
        "fish": "stock",
        "d_fish": "derivative",
        "capacity": "constant",
        "fertility": "table",
        "births": "helper",
        "catch": "helper",
    }
    assert model.variables["catch"].label == "Catch (tonnes)"
    assert model.variables["fish"].value == 500
    record = simulate(model)
    assert list(record.columns) == ["fish", "capacity", "births", "catch"]
    assert record.columns["fish"][-1] == pytest.approx(2000 * 2 / 3, rel=1e-3)


def test_stocks_step_together():
    record = run("x = stock(1); y = stock(0); d_x = y; d_y = -x", stop=2)
    assert record.columns["x"].tolist() == [1, 1, 0]
    assert record.columns["y"].tolist() == [0, -1, -2]


@given(st.permutations(["x = stock(a)", "d_x = b - x", "a = 2 * c", "c = 3", "b = normal(a, x)"]))
@settings(max_examples=20, deadline=None)
def test_order_does_not_matter(lines):
    expected = run("\n".join(sorted(lines))).columns["x"]
    assert run("\n".join(lines)).columns["x"].tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("step(2, 3)", [0, 0, 0, 2, 2, 2]),
        ("ramp(2, 1, 3)", [0, 0, 2, 4, 4, 4]),
        ("pulse(1, 2)", [0, 1, 1, 0, 0, 0]),
        ("pulse(1, 0, every=2, end=4)", [0, 1, 0, 1, 0, 0]),
        ("(1 < t <= 3) + (not t)", [1, 0, 1, 1, 0, 0]),
        ("safe_divide(6, t, 9) // 1", [9, 6, 3, 2, 1, 1]),
        ("clip(t, 1, 3)", [1, 1, 2, 3, 3, 3]),
        ("1 / t if t == 1 else 0", [0, 1, 0, 0, 0, 0]),
        ("initial(t + 2)", [2] * 6),
        ("previous(y, 1) * 2", [2, 4, 8, 16, 32, 64]),
        ("sample_if(t % 2, t, -1)", [-1, 1, 1, 3, 3, 5]),
        ("delay_fixed(t, 1.5, 9)", [9, 9, 0, 1, 2, 3]),
        # A lag that changes keeps the one history.
        ("delay(t, t / 2)", [0, 0.5, 1, 1.5, 2, 2.5]),
        # A lag between steps interpolates, even below one step.
        ("delay(t, 2.5)", [0, 0, 0, 0.5, 1.5, 2.5]),
        ("delay(t, 0.5)", [0, 0.5, 1.5, 2.5, 3.5, 4.5]),
        ("delay(t, 0, 9)", [0, 1, 2, 3, 4, 5]),
        # The first input comes out after the initial value.
        ("delay(t + 1, 2, 9)", [9, 9, 1, 2, 3, 4]),
        ("delay(y, 2, 0) + 1", [1, 1, 2, 2, 3, 3]),
        # A smooth is a true stock, and over no time passes its input on.
        ("smooth(step(1, 1), 2)", [0, 0, 0.5, 0.75, 0.875, 0.9375]),
        ("smooth(t, 0)", [0, 1, 2, 3, 4, 5]),
        ("smooth(1, 1 + t, 0)", [0, 1, 1, 1, 1, 1]),
        ("smooth(2 - y, 4, 0)", [0, 0.5, 0.75, 0.875, 0.9375, 0.96875]),
        ("smooth(1, 3, 0, order=3)", [0, 0, 0, 1, 1, 1]),
    ],
)
def test_functions(expression, expected):
    assert values(expression) == expected


def test_a_lag_does_not_flicker():
    record = run("y = t - delay(t, 1)", stop=99, dt=0.1)
    np.testing.assert_allclose(record.columns["y"][10:], 1)


def test_the_clock_is_exact_and_keeps_the_last_row():
    time = run("y = 1", stop=120, dt=0.01).time
    assert (len(time), time[-1], time[30]) == (12001, 120, 0.3)
    assert run("save_every = 2; y = 1", dt=0.5).time.tolist() == [0, 2, 4, 5]


def test_a_material_delay_conserves_what_enters():
    body = "out = stock(0); d_out = material_delay(pulse(1, 4), 3 + step(4, 3), 0, order=3)"
    assert run(body, stop=100, dt=0.25).columns["out"][-1] == pytest.approx(4)


def test_trend_finds_a_growth_rate():
    assert values("trend(exp(0.03 * t), 2)", stop=40, dt=0.01)[-1] == pytest.approx(0.03, rel=1e-3)


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("linear", [2, 2, 3, 4, 0, 0]),
        ("extrapolate", [1, 2, 3, 4, 0, -4]),
        ("step", [2, 2, 2, 4, 0, 0]),
    ],
)
def test_tables(kind, expected):
    record = run(f"f = table((1, 2), (3, 4), (4, 0), kind={kind!r}); y = f(t)")
    assert record.columns["y"].tolist() == expected


def test_starting_as_breaks_a_loop_of_initial_values():
    assert run("x = stock(y); d_x = 1; y = starting_as(2 * x, 3)", stop=1).columns["y"][0] == 6


@pytest.mark.parametrize(
    ("draw", "mean", "sd"),
    [
        ("normal(3, 2)", 3, 2),
        ("normal(0, 1, low=0)", math.sqrt(2 / math.pi), math.sqrt(1 - 2 / math.pi)),
        ("uniform(1, 3)", 2, 3**-0.5),
        ("exponential(2)", 2, 2),
        ("exponential(2, low=1, high=3)", 1.836, 0.563),
        ("normal(0, 1) - normal(0, 1)", 0, 2**0.5),
    ],
)
def test_noise_has_its_distribution(draw, mean, sd):
    drawn = values(draw, stop=20_000)
    assert (np.mean(drawn), np.std(drawn)) == pytest.approx((mean, sd), abs=0.03 * sd)


def test_noise_depends_on_the_seed_and_not_on_other_variables():
    alone = values("normal(0, 1)")
    assert run("x = uniform(0, 1); y = normal(0, 1)").columns["y"].tolist() == alone
    assert values("normal(0, 1)", seed=1) != alone


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("x = stock(10); d_x = x * x * x", r"line 2: d_x diverges at t = 5\."),
        ("x = stock(1e308); d_x = 1e308 * (t > 1)", r": x diverges at t = 2\."),
        ("y = exp(400 * t)", r"y diverges at t = 2\."),
        ("z = sin(y); y = t * 1e308", r": y diverges at t = 2\."),
        ("y = t * 1e308 * 9 * 0", r"y is NaN at t = 1\."),
        ("y = (2 - t) ** 0.5", r"y is NaN .* at t = 3\."),
        ("save_every = 5; y: 'Y!' = 1 / (t - 2)", r"y \('Y!'\) divides by zero at t = 2\."),
        ("x = stock(1 / t); d_x = 0", r"x divides by zero at t = 0\."),
        ("y = delay(t, 1 - t)", r"y has a negative delay time, -1, at t = 2\."),
        ("y = delay(y, 0.5, 1)", "y has a delay shorter than dt inside a feedback loop"),
        ("y = smooth(y, 0, 1)", "y smooths over no time inside a feedback loop"),
        ("y = material_delay(1, 2 - t)", r"y needs a time above 0, but has 0 at t = 2\."),
        ("y = smooth(1, 2, order=1e9)", "y has an order of 1e.09, outside the limits of 1 and 100"),
    ],
)
def test_a_failed_run_names_the_variable_and_the_time(body, message):
    with pytest.raises(ModelError, match=message):
        run(body)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("a = b; b = c + 1; c = a", "algebraic loop: (a needs b needs c|b needs c|c needs a)"),
        ("y = smooth(y, 2)", "y is in a loop of initial values"),
        ("x = stock(1)", "x is a stock with no derivative. Add `d_x"),
        ("births = 1; y = birth", "uses birth, which is not defined. Did you mean births"),
        ("y = 1\ny = 2", "line 3: y is already defined on line 2"),
        ("dt = 2", "dt is already defined"),
        ("t = 1", "t is a word of the language"),
        ("y = 1 + stock(1)", "y has a stock inside an expression"),
        ("y = smooth(1)", r"do not fit smooth\(x, time, initial=x, order=1\)"),
        ("y = exp(*[1])", "not part of the language"),
        ("y = t ^ 2", r"Write \*\* for a power"),
        ("y = 1e999", "too large"),
        ("y = [0x" + "f" * 5000 + "]", "not part of the language"),
        ("f = table((1, 0), (0, 1)); y = 1", "f needs rising x values"),
        ("f = table((0, t)); y = 1", "where a pair of numbers"),
        ("f = table((0, 1)); y = f", "uses f as a value"),
        ("a: 'b' = 1; b = 2", "b has the same label as a"),
        ("y = (", "line 2"),
        ("y = 1\0", "null bytes"),
        ("", "no variables"),
        ("import os", "`import os` is not of the form"),
        ("while True: pass", "is not of the form"),
        ("y = open('f', 'w')", "uses open, which is not defined"),
        ("y = t.real", "not part of the language"),
        ("y = (lambda: 1)()", "not part of the language"),
        ("y = 'text'", "not part of the language"),
        ("y = " + "-" * 150 + "t", "limit of 100 levels"),
        ("y = " + "t + " * 50_000 + "t", "limit of 100 levels"),
        ("#" * 500_001, "limit of 500,000 characters"),
        ("\n".join(f"v{n} = 1" for n in range(5001)), "limit of 5,000 variables"),
        ("\n".join(f"v{n} = smooth(t, 2)" for n in range(501)), "limit of 500 delays"),
    ],
    ids=lambda text: text[:24].replace("\0", ""),
)
def test_parsing_refuses(body, message):
    with pytest.raises(ModelError, match=message):
        parse(f"start = 0; stop = 5; dt = 1\n{body}")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("start = 0; stop = 1; y = 1", "does not set dt"),
        ("start = 0; stop = 1; dt = 0; y = 1", "dt must be above 0"),
        ("start = 0; stop = 1; dt = y; y = 1", "dt must be a finite number"),
        ("start = 2; stop = 1; dt = 1; y = 1", "stop is before start"),
        ("start = 0; stop = 1; dt = 1e-300; y = 1", "over the limit of 1,000,000"),
        ("start = 0; stop = 1e6; dt = 1; y = smooth(t, 9, order=99)", "200,000,000 operations"),
        ("start = 0; stop = 1e6; dt = 1" + "".join(f"; v{n} = 1" for n in range(11)), "recorded"),
    ],
)
def test_the_clock_is_checked(source, message):
    with pytest.raises(ModelError, match=message):
        parse(source)


def test_the_deepest_expression_allowed_runs():
    assert values("(t < " * 98 + "9" + ")" * 98, stop=0) == [1]


def test_names_cannot_reach_the_simulator():
    record = run("run = 1; keep = 2; v0 = 3; h1 = 4; row = run + keep + v0 + h1; sum = row")
    assert record.columns["sum"][-1] == 10


_BINARY = """log step pulse smooth delay delay_fixed delay_n trend normal material_delay exponential
    previous sample_if starting_as fmod"""
_expressions = st.recursive(
    st.sampled_from(["t", "x", "y", "0", "-1", "2.5", "1e308", "dt"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            [f"({{}} {operator} {{}})" for operator in ["+", "*", "/", "**", "%", "<", "or"]]
            + [f"{name}({{}}, {{}})" for name in _BINARY.split()]
        ),
        inner,
        inner,
    ),
    max_leaves=6,
)


@given(_expressions, _expressions)
@settings(max_examples=300, deadline=None, derandomize=True)
def test_a_model_gives_finite_values_or_a_model_error(rate, helper):
    try:
        record = run(f"x = stock(1); d_x = {rate}; y = {helper}")
    except ModelError as error:
        assert str(error).startswith("line 2: ")
    else:
        assert np.isfinite(list(record.columns.values())).all()
