import pytest
from hypothesis import given
from hypothesis import strategies as st

from atoll.islands.scale import Scale

finite = st.floats(allow_nan=False, allow_infinity=False)


def scores(fitness_range, fitnesses):
    scale = Scale(fitness_range)
    return [scale.add(fitness) for fitness in fitnesses]


@pytest.mark.parametrize("fitness_range", [(-10, 0), (0, -10)])
def test_a_range_is_linear_and_clamped(fitness_range):
    assert scores(fitness_range, [-2.5, -11, 3, None]) == [0.75, 0, 1, 0]


@pytest.mark.parametrize("fitness_range", [None, (2, 2)])
def test_without_a_usable_range_scores_are_ranks_and_ties_share_one(fitness_range):
    assert scores(fitness_range, [1, 1e9, None, -4, 1]) == [1 / 2, 3 / 4, 0, 1 / 6, 1 / 2]


def test_a_failure_is_below_every_negative_score():
    worse, better, failure = scores(None, [-5, -3, None])
    assert failure < worse < better


@given(st.none() | st.tuples(finite, finite), st.lists(st.none() | finite))
def test_every_score_is_from_0_to_1(fitness_range, fitnesses):
    assert all(0 <= score <= 1 for score in scores(fitness_range, fitnesses))
