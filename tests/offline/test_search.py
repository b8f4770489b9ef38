import pytest

from tests.offline.arena import rank, search
from tests.offline.toys import HELD_OUT, TUNED_ON


def solves(toy, seed):
    return any(rank(trial) >= toy.goal for trial in search(toy, seed, 600))


@pytest.mark.parametrize("seed", range(3))
def test_circle_packing_gains_five_percent_in_600_commits(seed):
    assert solves(TUNED_ON["circles"], seed)


@pytest.mark.parametrize("name", [name for name in TUNED_ON if name != "circles"])
def test_it_solves(name):
    assert any(solves(TUNED_ON[name], seed) for seed in range(10))


@pytest.mark.parametrize("name", HELD_OUT)
def test_it_closes_half_the_gap_on_tasks_that_it_was_not_tuned_on(name):
    toy = HELD_OUT[name]
    scores = map(rank, search(toy, 0, 400))
    halfway = (next(scores) + toy.goal) / 2
    assert any(score >= halfway for score in scores)
