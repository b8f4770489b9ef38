from collections import Counter
from dataclasses import replace
from random import Random

import pytest

from atoll.islands.policy import START, Move
from tests.islands.driver import Driver


def moves(turns):
    return [(turn.island, turn.move, turn.commit) for turn in turns]


def share(turns, wanted):
    return sum(map(wanted, turns)) / len(turns)


def is_fresh_fork(turn):
    return turn.move == Move.FORK and turn.digest


def climb(step, shift=0.0, factor=1.0, commits=90, **options):
    """Play agents whose commit is their line's best plus `step(driver, turn)`; None fails."""
    driver = Driver("tree", commits=commits, start=shift, **options)
    heights = [0]

    def fitness(turn):
        change, base = step(driver, turn), heights[turn.commit]
        heights.append(base + max(change or 0, 0))
        return None if change is None else (base + change) * factor + shift

    return driver.play(fitness)


def lucky(seed):
    rng = Random(seed)
    return lambda driver, turn: rng.choice([None, -2, 0, 0, 1, 1, 3, 8])


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    "units",
    [
        {"shift": 1e6 + 0.1},
        {"factor": 1e-9},
        {"factor": 1e300},
        {"shift": -6.553, "factor": 0.007},  # an error that is minimised
        {"fitness_range": (-1e9, 1e9)},
        {"fitness_range": (0, 1)},
    ],
)
def test_the_units_of_the_score_decide_nothing(seed, units):
    assert moves(climb(lucky(seed), **units).decisions) == moves(climb(lucky(seed)).decisions)


def test_it_continues_forks_and_restarts_and_says_why():
    decisions = climb(lucky(1)).decisions
    assert {turn.move for turn in decisions} == set(Move)
    for turn in decisions:
        assert (turn.move == Move.NEW) == (turn.commit == START)
        assert (turn.move == Move.NEW) == (turn.reasons["restart_worth"] > turn.reasons["worth"])
        assert turn.digest == (turn.move == Move.NEW or turn.reasons["option"] == "fork")


@pytest.mark.parametrize("islands", [1, 3, 256])
def test_an_idle_island_never_waits(islands):
    driver, rng = Driver("tree", islands, commits=None), Random(0)
    for _ in range(400):
        driver.fill()
        assert driver.idle == []
        driver.finish(driver.running[-1], rng.choice([[], [None], [rng.random()]]))


def test_the_best_idea_gets_most_of_the_late_turns():
    driver = climb(lambda driver, turn: 10 if driver.roots[turn.commit] == 2 else 1)
    assert share(driver.decisions[45:], lambda turn: driver.roots[turn.commit] == 2) > 0.8


def test_an_idea_that_trails_but_keeps_growing_gets_the_turns_to_win():
    def step(driver, turn):
        if turn.commit == START:
            return 10 if len(driver.roots) == 3 else 100
        return 10 if driver.roots[turn.commit] == 3 else 0.01

    driver = climb(step)
    winner = max(driver.told, key=lambda told: told[1].fitness)[1].commit
    assert driver.roots[winner] == 3


def test_it_learns_whether_forks_pay():
    def forks(pay):
        rng = Random(0)

        def step(driver, turn):
            return 1 if rng.random() < (0.6 if is_fresh_fork(turn) == pay else 0.05) else -1

        return share(climb(step, commits=300, islands=1).decisions[100:], is_fresh_fork)

    assert forks(pay=True) > 0.3
    assert forks(pay=False) < 0.05


def test_a_stalled_leader_is_forked_at_its_best_commit():
    driver = Driver("tree", islands=1, restarts=0)
    driver.play(lambda turn: float(len(driver.roots)) if len(driver.roots) <= 4 else 0.0)
    assert moves(driver.decisions[1:6]) == [(0, Move.CONTINUE, commit) for commit in range(1, 6)]
    assert {turn.commit for turn in driver.decisions[:15] if is_fresh_fork(turn)} == {4}


def test_it_learns_whether_restarts_pay():
    def restarts(sign):
        driver = climb(
            lambda driver, turn: 100 + sign * len(driver.roots) if not turn.commit else 0
        )
        return sum(turn.move == Move.NEW for turn in driver.decisions)

    assert restarts(+1) > restarts(-1)


def test_turns_in_flight_send_the_next_one_elsewhere():
    driver = climb(lucky(0), commits=30, islands=3)
    first = driver.policy.ask([0], [], Random(0))
    crowd = [replace(first, island=island) for island in range(1, 200)]
    second = driver.policy.ask([0], crowd, Random(0))
    assert driver.roots[second.commit] != driver.roots[first.commit]


def test_a_costly_idea_gets_fewer_turns_in_any_currency():
    def turns(costly, ordinary):
        driver = Driver("tree")
        driver.play(
            lambda turn: 1.0,
            lambda turn: costly if driver.roots[turn.commit] == 2 else ordinary,
        )
        return Counter(driver.roots)[2]

    assert turns(50, 1) == turns(0.05, 0.001) < turns(1, 1) == turns(0, 0)


@pytest.mark.parametrize("fitness", [0.0, None])
def test_a_plateau_keeps_it_exploring(fitness):
    driver = Driver("tree", commits=1000).play(lambda turn: fitness)
    late = driver.decisions[500:]
    assert any(turn.move == Move.NEW for turn in late)
    assert max(Counter(driver.roots[turn.commit] for turn in late).values()) < len(late) / 2


def test_a_long_climb_with_rare_gains_wastes_little():
    rng = Random(0)
    driver = climb(lambda *_: rng.choices([1, 0, -5, None], [5, 40, 40, 15])[0], commits=3000)
    assert share(driver.decisions, lambda turn: turn.move == Move.NEW) < 0.01
    assert max(Counter(driver.roots).values()) > 0.7 * 3000


def test_an_agent_that_stops_committing_is_given_up():
    driver = Driver("tree", islands=1, commits=None, restarts=0)
    for fitnesses in ([5.0], [1.0], *[[]] * 10):
        driver.fill()
        driver.finish(driver.running[0], fitnesses)
    assert any(is_fresh_fork(turn) and turn.commit == 1 for turn in driver.decisions)


def test_an_agent_that_has_just_gained_goes_on_even_where_forks_nearly_always_gain():
    driver = Driver("tree", islands=1, commits=None, restarts=0)
    driver.fill()
    for fitness in range(1, 40):
        (turn,) = driver.running
        as_fork = replace(turn, reasons={"option": "fork"})
        driver.running = [as_fork]
        driver.finish(as_fork, [float(fitness)])
        driver.fill()
    assert {turn.move for turn in driver.decisions[1:]} == {Move.CONTINUE}
