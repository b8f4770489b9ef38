"""The scheduler benchmark's own workings. Its figures come from running it."""

import numpy as np
import pytest

from atoll.islands.policies.baselines import BestOfN, RoundRobin
from benchmarks.scheduler import report
from benchmarks.scheduler.landscapes import FAMILIES, Landscape, settings
from benchmarks.scheduler.simulation import Simulation


@pytest.mark.parametrize("family", FAMILIES)
def test_the_halves_share_no_setting(family):
    assert len({*settings(family, "tuning"), *settings(family, "reporting")}) == 8


def test_a_seed_fixes_a_simulation_that_spends_its_budget():
    first, again, other = (Simulation(RoundRobin, Landscape(), s, 90).run() for s in "aab")
    assert first == again != other
    assert len(first.curve) == 90


def test_quality_is_the_true_one_of_the_commit_that_looked_best():
    curve = Simulation(BestOfN, Landscape(spread=0, noise=5), "a", 500).run().curve
    assert max(curve) <= 0.6
    assert curve != sorted(curve)


@pytest.mark.parametrize(("lead", "met"), [(1, True), (-1, False)])
def test_every_target_can_be_met_and_missed(lead, met):
    rng = np.random.default_rng(0)

    def row(level):
        return {f: report.Runs(rng.normal(level, 0.1, (20, 90)), 1, 1) for f in FAMILIES}

    results = {"tree": row(lead), "round-robin": row(0), "UCB bandit": row(0)}
    assert [verdict for verdict, _ in report.targets(results)] == [met] * 11
