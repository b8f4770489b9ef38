"""The bundled models behave as published."""

from pathlib import Path

import numpy as np
import pytest

from atoll.tasks.bundled.system_design import dynamics
from atoll.tasks.bundled.system_design.dynamics import parse, simulate

MODELS = Path(dynamics.__file__).parents[1] / "models"


def run(name, seed=0):
    return simulate(parse((MODELS / f"{name}.py").read_text()), seed)


@pytest.mark.parametrize(
    ("year", "expected"),
    [
        (1970, [3.678309e9, 7.768074e11, 3.830967e9, 2.913208e9, 0.2803169, 0.9818796]),
        (2000, [4.944210e9, 6.427282e11, 6.634893e9, 8.419543e9, 0.3174880, 0.8162947]),
        (2100, [3.699743e9, 2.782400e11, 6.010240e9, 9.314689e9, 0.2321344, 0.5494046]),
    ],
)
def test_world2_to_seven_digits(year, expected):
    record = run("world2")
    row = record.time.tolist().index(year)
    found = [record.columns[name][row] for name in ("P", "NR", "CI", "POL", "CIAF", "QL")]
    assert [float(f"{value:.7g}") for value in found] == expected


def test_world2_peaks():
    record = run("world2")
    people, pollution = record.columns["P"], record.columns["POL"]
    assert len(record.time) == 1001
    assert (f"{people.max():.6e}", record.time[people.argmax()]) == ("5.295889e+09", 2020.4)
    assert (f"{pollution.max():.6e}", record.time[pollution.argmax()]) == ("2.056686e+10", 2050.6)


def test_the_population_has_its_level_and_its_noise():
    runs = np.array([run("population", seed).columns["population"] for seed in range(4)])
    assert runs.shape == (4, 35_001)
    assert runs[:, 5000:].mean() == pytest.approx(29.8, abs=0.4)
    assert runs[:, 5000:].std() == pytest.approx(2.4, abs=0.25)
    assert abs(runs[:2] - runs[2:]).mean() == pytest.approx(2.62, abs=0.3)


def test_the_skeleton_shares_the_populations_clock():
    assert run("skeleton").time.tolist() == run("population").time.tolist()


def test_the_epidemic_obeys_the_final_size_relation():
    left = run("sir").columns["susceptible"][-1] / 10_000
    assert np.log(left) == pytest.approx(-3 * (1 - left), rel=0.01)


def test_predators_and_prey_keep_their_invariant():
    columns = run("predator_prey").columns
    x, y = columns["prey"], columns["predators"]
    invariant = 0.9 * 0.028 * x - 0.8 * np.log(x) + 0.028 * y - 0.55 * np.log(y)
    assert np.ptp(invariant) < 0.02
    assert x.max() > 5 * x.min()


def test_adoption_peaks_when_bass_predicts():
    record = run("bass")
    peak = record.time[record.columns["adoptions"].argmax()]
    assert peak == pytest.approx(np.log(0.38 / 0.03) / (0.38 + 0.03), abs=0.1)


def test_the_inventory_rests_until_demand_rises_and_then_swings():
    record = run("inventory")
    assert np.ptp(record.columns["inventory"][record.time < 5]) == 0
    assert record.columns["orders"].max() > 1.3 * record.columns["demand"].max()
