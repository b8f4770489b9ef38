"""How long a policy takes to decide in a large tree."""

from collections.abc import Callable
from random import Random
from time import thread_time

from atoll.islands.policy import START, Assignment, Outcome, Policy, Setting
from atoll.islands.scale import Scale

COMMITS, TIMED = 20_000, 2_000

SCORES: dict[str, Callable[[int, Random], float]] = {
    "rising": lambda commit, rng: commit + rng.gauss(0, 100),
    "flat": lambda commit, rng: 0.0,  # which makes the most ideas
}


def decision_times(build: Callable[[Setting], Policy]) -> dict[str, list[float]]:
    """Seconds of CPU for an `ask` and its `tell`, for each decision past 20,000 commits."""
    start = Outcome(START, START, 0.0, 0.5, 0.0)
    return {
        f"{islands} islands, {name} scores": _time(
            build(Setting(islands, None, start)), islands, score
        )
        for islands in (3, 256)
        for name, score in SCORES.items()
    }


def _time(policy: Policy, islands: int, score: Callable[[int, Random], float]) -> list[float]:
    rng, scale = Random(0), Scale(None)
    running: list[Assignment] = []
    idle, times = list(range(islands)), []
    for commit in range(1, COMMITS + TIMED + 1):
        began, asks = thread_time(), 0
        while idle and (turn := policy.ask(idle, running, rng)):
            idle.remove(turn.island)
            running.append(turn)
            asks += 1
        asking = (thread_time() - began) / max(asks, 1)
        turn, fitness = running.pop(rng.randrange(len(running))), score(commit, rng)
        idle.append(turn.island)
        outcome = Outcome(commit, turn.commit, fitness, scale.add(fitness), 1.0)
        began = thread_time()
        policy.tell(turn, outcome)
        times.append(asking + thread_time() - began)
    return times[COMMITS:]
