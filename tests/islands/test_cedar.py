"""`cedar` against trees worked out on paper. A fitness from 0 to 20 is that many points."""

from collections import Counter
from math import ceil, log, sqrt
from random import Random

import pytest

from atoll.islands.policies.cedar import STRATEGIES, Cedar
from atoll.islands.policy import START, Move
from tests.islands.driver import Driver


def tree(*selections, start=3.0, islands=5, **params):
    """Give each selection's children these scores, and begin the next."""
    driver = Driver("cedar", islands, None, start, (0, 20), **params)
    driver.fill()
    for scores in selections:
        for turn, score in zip(list(driver.running), scores, strict=True):
            driver.finish(turn, [score])
        driver.fill()
    return driver


def selected(driver):
    first = driver.running[0]
    assert {turn.commit for turn in driver.running} == {first.commit}
    return first.commit, round(first.reasons["worth"], 3)


def test_the_start_is_selected_first_and_has_no_parent_to_earn_it_a_bonus():
    driver = tree()
    assert selected(driver) == (START, 3)
    assert [turn.move for turn in driver.running] == [Move.NEW] * 5


def test_the_best_child_is_next():
    assert selected(tree([4, 6.75, 5, None, 2])) == (2, 10.089)  # 6.75 + sqrt(ln 6) + 2


@pytest.mark.parametrize(
    ("grandchild", "expected"),
    [
        (5.3, (6, 10.639)),  # 5.3 + sqrt(ln 6) + 4
        (5.1, (1, 10.546)),  # 8 + sqrt(ln 6 / 6) + 2, against 10.439
    ],
)
def test_depth_makes_up_for_a_worse_score_but_only_so_far(grandchild, expected):
    assert selected(tree([8, 1, 1, 1, 1], [grandchild, 1, 1, 1, 1])) == expected


def test_an_untried_sibling_overtakes_a_slightly_better_commit_that_has_had_its_turn():
    assert selected(tree([8, 7.5, 1, 1, 1], [None] * 5)) == (2, 10.839)  # against 10.546


def test_a_commit_retires_at_tau_children():
    selections = [[12, 2, 1, 1, 1], [None] * 5, [None] * 5]
    assert selected(tree(*selections)) == (6, 5.549)  # a failure: 0 + sqrt(ln 11) + 4
    assert selected(tree(*selections, tau=11)) == (1, 14.404)  # 12 + sqrt(ln 6 / 11) + 2


def test_the_cap_rises_with_depth():
    driver = tree(*[[20] * 5] * 5, start=20, tau=5)
    points = [turn.reasons["points"] for turn in driver.decisions[::5]]
    assert points == [10, 12.5, 15, 17.5, 20, 20]


def test_the_cap_keeps_an_early_high_score_from_holding_the_search():
    selections = [[19, 1, 1, 1, 1], [11, 1, 1, 1, 1]]
    assert selected(tree(*selections)) == (6, 16.339)  # against 12.5 + 0.546 + 2
    assert selected(tree(*selections, cap=20)) == (1, 21.546)


def test_of_commits_at_the_cap_the_best_is_selected():
    assert selected(tree([13, 14, 19, 15, 1])) == (3, 15.839)


def test_without_a_range_points_go_by_rank():
    driver = Driver("cedar", 5, start=-500.0, cap=20)
    driver.fill()
    for turn, fitness in zip(list(driver.running), [-900, -700, -1, -800, -600], strict=True):
        driver.finish(turn, [fitness])
    assert (driver.ask().commit, driver.ask().reasons["points"]) == (3, 20 * 3.5 / 4)


def test_a_selection_waits_for_all_its_children_and_makes_up_for_a_turn_without_one():
    driver = tree()
    for results in ([9], [9], [], [9, 12], [9]):
        assert {turn.commit for turn in driver.running} == {START}
        driver.finish(driver.running[0], results)
        driver.fill()
    assert [turn.commit for turn in driver.running] == [START]
    driver.finish(driver.running[0], [1])
    driver.fill()
    assert selected(driver) == (4, 16.833)  # one turn's second commit: 12 + sqrt(ln 2) + 4


@pytest.mark.parametrize("islands", [1, 3, 5])
def test_a_hundred_commits_are_twenty_selections_of_five(islands):
    driver = Driver("cedar", islands, 100, 3.0, (0, 20)).play(lambda turn: 5.0)
    parents = [turn.commit for turn in driver.decisions]
    assert parents == [parent for parent in [START, *range(1, 92, 5)] for _ in range(5)]


def test_one_child_and_no_second_chance_make_a_chain():
    driver = Driver("cedar", commits=10, children=1, tau=1).play(lambda turn: -turn.commit)
    assert [turn.commit for turn in driver.decisions] == list(range(10))


def by_the_formula(driver, in_flight):
    parents, points, depths = {START: None}, {START: 3.0}, {START: 0}
    for _, outcome in driver.told:
        parents[outcome.commit], points[outcome.commit] = outcome.parent, 20 * outcome.score
        depths[outcome.commit] = depths[outcome.parent] + 1
    counts = Counter([*(outcome.parent for _, outcome in driver.told), *in_flight])

    def worth(v):
        bonus = 4 * sqrt(log(counts[parents[v]] + 1) / (counts[v] + 1)) + 0.5 * depths[v]
        return min(points[v], 10 + 2.5 * depths[v]) + bonus, points[v], -v

    return max((v for v in parents if counts[v] < 4), key=worth)


@pytest.mark.parametrize("islands", [1, 2, 7])
def test_every_selection_is_the_formulas_with_turns_in_flight_counted(islands):
    rng = Random(islands)
    driver = Driver("cedar", islands, 200, 3.0, (0, 20), alpha=4, gamma=0.5, tau=4, children=2)
    driver.fill()
    checked = most_at_once = 0
    while driver.has_budget:
        driver.finish(rng.choice(driver.running), [rng.uniform(0, 20)])
        waiting, begun = len(driver.running), len(driver.decisions)
        driver.fill()
        most_at_once = max(most_at_once, len(driver.running))
        for place, turn in enumerate(driver.running[waiting:]):
            if (begun + place) % 2 == 0:
                in_flight = [other.commit for other in driver.running[: waiting + place]]
                assert turn.commit == by_the_formula(driver, in_flight)
                checked += 1
    assert (checked >= 100 - ceil(islands / 2), most_at_once) == (True, islands)


def test_each_child_draws_one_of_eight_strategies_uniformly():
    turns = Driver("cedar", commits=800).play(lambda turn: 1.0).decisions
    drawn = Counter(turn.reasons["strategy"] for turn in turns)
    assert len(drawn) == 8 and all(70 < times < 130 for times in drawn.values())
    assert all(STRATEGIES[turn.reasons["strategy"]] in turn.instruction for turn in turns)


def test_the_context_is_the_best_then_the_family_then_the_latest():
    selections = [[8, 1, 4, 5, 3.5], [1, None, 1, 1, 2]]
    assert tree(*selections).running[0].references == (4, 3, 5, 0, 10, 9, 8, 7, 6, 2)
    assert tree(*selections, context=2).running[0].references == (4, 3)
    assert tree(*selections, context=0).running[0].references == ()


def test_the_work_of_a_decision_does_not_grow_with_the_tree(monkeypatch):
    weighed, worth, scores = [], Cedar._worth, Random(0)
    driver = Driver("cedar", 10, 2000)
    monkeypatch.setattr(
        Cedar, "_worth", lambda *args: weighed.append(len(driver.told)) or worth(*args)
    )
    driver.play(lambda turn: scores.random())
    assert max(Counter(weighed).values()) < 100
    assert max(len(turn.references) for turn in driver.decisions) == 24
