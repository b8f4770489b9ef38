"""What holds for every built-in policy, and what each baseline promises."""

import pickle
import random
from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from atoll.islands.policies import BUILT_IN, make_policy
from atoll.islands.policy import START, Move
from tests.islands.driver import Driver

every_policy = pytest.mark.parametrize("name", BUILT_IN)

FITNESSES = [None, None, 0.0, 1.0, 1.0, -1.7e308, 1.7e308, 5e-324, -5e-324]


def random_endings(seed):
    rng = random.Random(seed)
    pool = FITNESSES + [rng.gauss(0, 3) for _ in range(rng.choice([0, 40]))]
    costs = rng.choice([[0.0], [0.0, 1e-9, 0.3, 1e12]])
    return [
        (rng.randrange(8), rng.choices(pool, k=rng.choice([0, 1, 1, 1, 2])), rng.choice(costs))
        for _ in range(40)
    ]


endings = st.integers(0, 2**32).map(random_endings)
shapes = st.fixed_dictionaries(
    {
        "islands": st.integers(1, 8),
        "commits": st.none() | st.integers(0, 50),
        "start": st.sampled_from(FITNESSES),
    }
)


def moments(driver, endings):
    """End turns in any order, with no commit, one or two, and pause before each decision."""
    driver.fill()
    for which, results, cost in endings:
        if driver.running:
            driver.finish(driver.running[which % len(driver.running)], results, cost)
            yield
            driver.fill()


@every_policy
@settings(max_examples=40)
@given(shapes, endings)
def test_asking_changes_nothing(name, shape, endings):
    driver = Driver(name, **shape)
    for _ in moments(driver, endings):
        before = pickle.dumps(driver.policy)
        assert driver.ask() == driver.ask()
        assert pickle.dumps(driver.policy) == before


@every_policy
@settings(max_examples=40)
@given(shapes, endings)
def test_a_policy_rebuilt_by_telling_alone_decides_the_same(name, shape, endings):
    driver = Driver(name, **shape)
    rebuilt, heard = make_policy(name, driver.setting, {}), 0
    for _ in moments(driver, endings):
        for turn, outcome in driver.told[heard:]:
            rebuilt.tell(turn, outcome)
        heard = len(driver.told)
        assert driver.ask(rebuilt) == driver.ask()


@every_policy
@settings(max_examples=40)
@given(st.sampled_from(list(BUILT_IN)), shapes, endings)
def test_a_policy_takes_over_from_any_other_and_spends_the_budget(name, other, shape, endings):
    driver = Driver(other, **shape | {"commits": 130})
    list(moments(driver, endings))
    driver.policy = make_policy(name, driver.setting, {})
    for turn, outcome in driver.told:
        driver.policy.tell(turn, outcome)
    driver.play(lambda turn: 1.0)
    assert len(driver.roots) - 1 == 130


@every_policy
def test_a_seed_fixes_the_run_whatever_the_global_generator_does(name):
    def decisions(global_seed):
        random.seed(global_seed)
        state, scores = random.getstate(), random.Random(7)
        made = Driver(name).play(lambda turn: scores.random()).decisions
        assert random.getstate() == state
        return made

    assert decisions(1) == decisions(2)


@every_policy
def test_an_island_that_has_been_stopped_gets_no_turn(name):
    turn = Driver(name).policy.ask([1, 2], [], random.Random(0))
    assert turn is None or turn.island in (1, 2)


@every_policy
def test_outcomes_may_be_told_out_of_id_order(name):
    driver = Driver(name, commits=40).play(lambda turn: float(turn.commit % 7))
    backwards = {START: START} | {commit: 41 - commit for commit in range(1, 41)}
    policy = make_policy(name, replace(driver.setting, commits=None), {})
    for turn, outcome in driver.told:
        ids = {"commit": backwards[outcome.commit], "parent": backwards[outcome.parent]}
        policy.tell(replace(turn, commit=backwards[turn.commit]), replace(outcome, **ids))
    turn = driver.ask(policy)
    assert turn.move != Move.CONTINUE or turn.commit == backwards[driver.tips[turn.island]]


@pytest.mark.parametrize(("commits", "shares"), [(12, [4, 4, 4]), (14, [5, 5, 4]), (2, [1, 1, 0])])
def test_round_robin_lets_a_fast_island_finish_its_equal_share_without_waiting(commits, shares):
    driver = Driver("round-robin", commits=commits)
    driver.fill()
    while driver.running:
        driver.finish(min(driver.running, key=lambda turn: turn.island), [None])
        driver.fill()
    order = [turn.island for turn, _ in driver.told]
    assert order == [island for island, share in enumerate(shares) for _ in range(share)]


@given(st.integers(1, 6), st.lists(st.integers(0, 5), min_size=20))
def test_round_robin_keeps_islands_level_without_a_budget(islands, order):
    driver = Driver("round-robin", islands, commits=None)
    for _ in moments(driver, [(which, [1.0], 1.0) for which in order]):
        made = Counter(turn.island for turn, _ in driver.told)
        assert max(made.values()) - min(made[island] for island in range(islands)) <= 1


def test_round_robin_keeps_one_agent_on_each_island():
    driver = Driver("round-robin").play(lambda turn: 1.0)
    assert {turn.move for turn in driver.decisions} == {Move.CONTINUE}
    assert Counter(driver.roots[1:]) == {1: 30, 2: 30, 3: 30}


def test_best_of_n_starts_afresh_every_time():
    driver = Driver("best-of-n").play(lambda turn: 1.0)
    assert {(t.move, t.commit, t.digest) for t in driver.decisions} == {(Move.NEW, START, False)}


def test_linear_is_one_chain_even_through_failures():
    driver = Driver("linear", commits=10).play(lambda turn: None)
    assert [turn.commit for turn in driver.decisions] == list(range(10))
