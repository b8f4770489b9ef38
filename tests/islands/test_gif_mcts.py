"""Each tree here is worked out on paper. B(N, n) is the bonus 0.1 * sqrt(ln N / (n + 1))."""

from collections import Counter
from dataclasses import replace
from random import Random

import pytest
from pytest import approx

from atoll.islands.policy import START, Move, Outcome, PolicyError, View
from tests.islands.driver import Driver

BUG = None


def search(islands=1, start=BUG, commits=None, **params):
    driver = Driver("gif-mcts", islands, commits, start, fitness_range=(0, 1), **params)
    driver.fill()
    return driver


def choice(turn):
    return turn.reasons["action"], turn.commit


def then(driver, *scores, lines=None):
    """End the oldest turn with these commits, and return the next decision."""
    driver.finish(driver.running[0], list(scores), lines=lines)
    driver.fill()
    return driver.decisions[-1]


def test_a_tree_of_programs_that_run():
    driver = search()
    first = driver.running[0]
    assert (choice(first), first.move, first.view) == (("generate", START), Move.NEW, View(0))

    # Generate's mean is (2 * 0.5 + 0.6) / 3 = 0.533. N = 1, so there is no bonus.
    # Root: commit 1 has 0.6, generate (0.533 + 0.6) / 2 = 0.567. At 1: improve's 0.55 > 0.533.
    turn = then(driver, 0.6)
    assert (choice(turn), turn.view, turn.reasons["worth"]) == (("improve", 1), View(None), 0.55)

    # Q1 = (0.6 + 0.2) / 2 = 0.4. Root: commit 1 has 0.4 + B(2, 2) = 0.448,
    # and generate (0.5333 + 0.4) / 2 + B(2, 1) = 0.4667 + 0.0589.
    turn = then(driver, 0.2)
    assert choice(turn) == ("generate", START)
    assert (turn.reasons["value"], turn.reasons["bonus"]) == approx((0.4667, 0.0589), abs=1e-4)

    # Generate's mean is (1 + 0.6 + 0.9) / 4 = 0.625, and improve's (1.1 + 0.2) / 3 = 0.433.
    # Root: commit 3 has 0.9 + B(3, 1), far ahead. At 3, generate keeps two lines.
    turn = then(driver, 0.9)
    assert (choice(turn), turn.view) == (("generate", 3), View(2))
    assert turn.reasons["worth"] == approx(0.625)
    assert "first 2 lines" in turn.instruction

    # Q3 = 0.95. At 3: commit 4 has 1 + B(2, 1). At 4: generate's (2.5 + 1) / 5 = 0.7 > 0.433.
    turn = then(driver, 1.0)
    assert (choice(turn), turn.view, turn.reasons["depth"]) == (("generate", 4), View(4), 2)
    assert turn.reasons["worth"] == approx(0.7)


def test_the_weights_of_an_estimate_are_learned():
    driver = search(actions=["generate"], exploration=0)
    then(driver, 0.2, lines=2)
    # vG = 1.2 / 3 = 0.4 and vL = 0.2, so v = 0.3. For a score of 0.1, at the rate 1 / (2 + 2):
    # wG = 0.5 - 2 * 0.2 * (0.4 - 0.3) / 4 = 0.49, and wL = 0.5 - 2 * 0.2 * (0.2 - 0.3) / 4 = 0.51.
    why = then(driver, 0.1, lines=2).reasons
    assert (why["overall_weight"], why["local_weight"]) == approx((0.49, 0.51))
    # Now vG = 1.3 / 4 and vL = 0.15.
    assert why["value"] == approx(0.49 * 0.325 + 0.51 * 0.15)


def test_a_bug_is_worth_less_after_each_failed_fix():
    driver = search()
    # Generate's mean is 1 / 3. Root: the bug has 0.99, and generate (0.333 + 0.99) / 2.
    turn = then(driver, BUG)
    assert (choice(turn), turn.reasons["value"], turn.view) == (("fix", 1), 0.99, View(None))
    # 0.66 + B(2, 2) = 0.708, against (0.333 + 0.66) / 2 + B(2, 1) = 0.556.
    turn = then(driver, BUG)
    assert (choice(turn), turn.reasons["worth"]) == (("fix", 2), approx(0.708, abs=1e-3))
    # 0.33 + B(3, 3) = 0.382, against (0.333 + 0.33) / 2 + B(3, 1) = 0.406.
    turn = then(driver, BUG)
    assert (choice(turn), turn.reasons["worth"]) == (("generate", START), approx(0.406, abs=1e-3))


def test_three_failed_fixes_close_a_chain():
    driver = search(generate_prior=0, exploration=0)
    turns = [then(driver, BUG) for _ in range(4)]
    assert [choice(turn) for turn in turns] == [("fix", 1), ("fix", 2), ("fix", 3), ("generate", 0)]
    assert [turn.reasons["value"] for turn in turns] == approx([0.99, 0.66, 0.33, 0])
    assert turns[-1].reasons["options"] == 1


@pytest.mark.parametrize("one_turn", [False, True])
def test_a_repair_gives_the_whole_chain_its_score(one_turn):
    driver = search()
    if not one_turn:
        then(driver, BUG)
    turn = then(driver, BUG, 0.8) if one_turn else then(driver, 0.8)
    assert (choice(turn), turn.reasons["visits"]) == (("improve", 2), 1)
    # The chain had 0.8 over two visits, and now has (2 * 0.8 + 0.2) / 3 = 0.6. Root: it is worth
    # 0.6 + B(3, 3) = 0.652, and generate (0.333 + 0.6) / 2 + B(3, 1) = 0.541. At 2: generate has
    # 0.333 + B(2, 0) = 0.417, and improve (0.433 + 0.2) / 2 + B(2, 1) = 0.376.
    turn = then(driver, 0.2)
    assert (choice(turn), turn.view) == (("generate", 2), View(4))
    assert turn.reasons["worth"] == approx(0.417, abs=1e-3)


def test_a_bug_leaves_its_ancestors_their_mean():
    driver = search()
    then(driver, 0.6)
    # Q1 stays 0.6: 0.6 + B(2, 2) = 0.648, against generate's 0.567 + B(2, 1) = 0.626.
    # Had the bug counted as 0, Q1 would be 0.3 and the root would generate.
    assert choice(then(driver, BUG)) == ("fix", 2)
    # Q1 = (2 * 0.6 + 0) / 3 = 0.4, which is the root's vL.
    assert then(driver, 0.0).reasons["local_value"] == approx(0.4)


@pytest.mark.parametrize(("lines", "action"), [(4, "generate"), (3, "improve")])
def test_a_program_with_no_lines_left_is_not_completed(lines, action):
    # Generate's mean, (1 + 0.9) / 3 = 0.633, would beat improve's 0.55.
    assert choice(then(search(), 0.9, lines=lines)) == (action, 1)


def test_a_start_that_runs_can_be_improved():
    assert choice(search(start=0.3).running[0]) == ("improve", START)


def test_a_turn_without_a_commit_counts_as_a_try_that_failed():
    driver = search(start=0.3)
    # Improve's estimate falls to (1.1 / 3 + 0) / 2, below generate's 0.5.
    assert choice(then(driver)) == ("generate", START)
    then(driver, BUG)
    turn = then(driver)
    assert (choice(turn), turn.reasons["value"]) == (("fix", 1), approx(0.66))


def test_turns_in_flight_count_as_tries():
    driver = search(start=0.3, improve_prior=0.5)
    while driver.decisions[-1].reasons["visits"] < 2:
        then(driver)
    alone = driver.running[0]
    beside = driver.policy.ask([1], [alone] * 1000, Random(0))
    assert beside.reasons["action"] != alone.reasons["action"]


def test_ties_are_broken_at_random():
    policy = search(start=0.3, improve_prior=0.5).policy
    actions = {policy.ask([0], [], Random(seed)).reasons["action"] for seed in range(20)}
    assert actions == {"generate", "improve"}


def play_at_random(driver):
    rng, peak = Random(0), 0
    while driver.running:
        fixes = Counter(turn.commit for turn in driver.running if choice(turn)[0] == "fix")
        peak = max([peak, *fixes.values()])
        scores = [rng.choice([BUG, rng.random()]) for _ in range(rng.choice([0, 1, 1, 1, 2]))]
        driver.finish(rng.choice(driver.running), scores, lines=rng.randrange(12))
        driver.fill()
    assert len(driver.roots) > driver.setting.commits
    return peak


def test_no_two_islands_get_the_same_fix():
    assert play_at_random(search(islands=6, commits=400)) == 1


@pytest.mark.parametrize("start", [BUG, 0.2])
@pytest.mark.parametrize("removed", ["generate", "improve", "fix"])
def test_an_action_can_be_removed(removed, start):
    kept = [action for action in ("generate", "improve", "fix") if action != removed]
    driver = search(islands=3, start=start, commits=200, actions=kept)
    play_at_random(driver)
    chosen = [turn for turn in driver.decisions if turn.reasons["options"]]
    assert {turn.reasons["action"] for turn in chosen} == set(kept)
    assert len(driver.decisions) - len(chosen) <= (3 if removed == "generate" else 0)


def test_without_generate_a_search_begins_again_only_when_nothing_is_left():
    driver = search(islands=2, actions=["improve", "fix"], fixes=1)
    for score in (BUG, BUG):
        then(driver, score)
    assert list(map(choice, driver.decisions)) == [("generate", 0), ("fix", 1), ("generate", 0)]


def test_a_chain_may_be_deeper_than_the_stack():
    driver = search(exploration=0, actions=["improve"], start=0.0, improve_prior=0)
    for commit in range(1100):
        driver.policy.tell(
            replace(driver.running[0], commit=commit), Outcome(commit + 1, commit, 1.0, 1.0, 1.0)
        )
    assert driver.policy.ask([0], [], Random(0)).reasons["depth"] == 1100


@pytest.mark.parametrize(
    "params",
    [
        {"actions": []},
        {"actions": "fix"},
        {"actions": ["fix", "mend"]},
        {"actions": [["fix"]]},
        {"epsilon": 0},
        {"lines": 0},
        {"fixes": 1.5},
        {"improve_prior": 2},
    ],
)
def test_wrong_params_are_named(params):
    with pytest.raises(PolicyError, match=f"{next(iter(params))} must"):
        search(**params)
