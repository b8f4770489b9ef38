"""Each Beta and each chance here is worked out on paper."""

from collections import Counter
from random import Random

from pytest import approx

from atoll.islands.policy import START, View
from tests.islands.driver import Driver


def search(islands=1, start=None, commits=None, **params):
    driver = Driver("worldcoder", islands, commits, start, fitness_range=(0, 1), **params)
    driver.fill()
    return driver


def then(driver, *scores):
    driver.finish(driver.running[0], list(scores))
    driver.fill()


def many_draws(driver):
    return [driver.policy.ask([0], [], Random(seed)) for seed in range(3000)]


def pool(driver):
    return {
        turn.commit: (turn.reasons["action"], turn.reasons["alpha"], turn.reasons["beta"])
        for turn in many_draws(driver)
    }


def test_the_other_islands_wait_for_the_one_generated_program():
    driver = search(islands=3)
    assert [(turn.commit, turn.view) for turn in driver.running] == [(START, View(0))]
    then(driver)
    assert [turn.reasons["action"] for turn in driver.running] == ["generate"]
    then(driver, 0.5)
    assert [turn.reasons["action"] for turn in driver.running] == ["improve"] * 3


def test_a_score_sets_the_beta_and_each_child_short_of_perfect_lowers_its_parents():
    driver = search()
    then(driver, 0.2)
    assert pool(driver) == {1: ("improve", 1 + 5 * 0.2, 1 + 5 * 0.8)}
    then(driver)
    then(driver, None)
    assert pool(driver) == {1: ("improve", 2, 5 + 2), 2: ("fix", 1, 6)}


def test_a_perfect_child_costs_its_parent_nothing_and_the_search_goes_on():
    driver = search(confidence=1)
    then(driver, 0.5)
    then(driver, 1.0)
    assert pool(driver) == {1: ("improve", 1.5, 1.5), 2: ("improve", 2, 1)}


def test_the_largest_draw_wins():
    driver = search()
    then(driver, None)
    then(driver, 0.2)
    # X ~ Beta(1, 7) beats Y ~ Beta(2, 5) with chance E (1 - Y)^7 = B(2, 12) / B(2, 5) = 30 / 156.
    chosen = Counter(turn.commit for turn in many_draws(driver))
    assert chosen[1] / 3000 == approx(30 / 156, abs=0.02)


def test_a_start_that_runs_joins_the_pool():
    driver = search(start=0.4)
    then(driver, 0.6)
    assert pool(driver) == {START: ("improve", 3, 4), 1: ("improve", 4, 3)}


def test_generate_is_asked_once_and_a_bug_is_fixed_by_one_island_at_a_time():
    driver, rng = search(islands=5, commits=200), Random(0)
    while driver.running:
        fixes = [turn.commit for turn in driver.running if turn.reasons["action"] == "fix"]
        assert len(fixes) == len(set(fixes))
        driver.finish(rng.choice(driver.running), [rng.choice([None, None, 0.1])])
        driver.fill()
    actions = Counter(turn.reasons["action"] for turn in driver.decisions)
    assert actions["generate"] == 1 and actions["fix"] > 20 and actions.total() == 200
