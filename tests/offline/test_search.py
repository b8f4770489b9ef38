import pytest

from tests.offline.arena import rank, search
from tests.offline.toys import HELD_OUT, TUNED_ON


def best(toy, seed, commits):
    return max(map(rank, search(toy, seed, commits)))


@pytest.mark.parametrize("seed", range(3))
def test_circle_packing_gains_five_percent_in_600_commits(seed):
    assert best(TUNED_ON["circles"], seed, 600) >= TUNED_ON["circles"].goal


@pytest.mark.parametrize("name", [name for name in TUNED_ON if name != "circles"])
def test_it_solves(name):
    toy = TUNED_ON[name]
    assert any(best(toy, seed, 600) >= toy.goal for seed in range(10))


@pytest.mark.parametrize("name", HELD_OUT)
def test_it_closes_half_the_gap_on_tasks_that_it_was_not_tuned_on(name):
    toy = HELD_OUT[name]
    scores = [rank(trial) for trial in search(toy, 0, 400)]
    assert max(scores) >= (scores[0] + toy.goal) / 2
