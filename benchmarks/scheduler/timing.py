"""How long `tree` takes to decide in a large tree."""

from collections.abc import Callable
from random import Random
from time import thread_time

from atoll.islands.policies.tree import Tree
from atoll.islands.policy import START, Assignment, Outcome, Setting

COMMITS, TIMED = 20_000, 2_000

SCORES: dict[str, Callable[[int, Random], float]] = {
    "rising": lambda commit, rng: commit + rng.gauss(0, 100),
    "flat": lambda commit, rng: 0.0,  # which makes the most ideas
}


def decision_times() -> dict[str, list[float]]:
    """Seconds of CPU for an `ask` and its `tell`, for each decision past 20,000 commits."""
    return {
        f"{islands} islands, {name} scores": _time(islands, score)
        for islands in (3, 256)
        for name, score in SCORES.items()
    }


def _time(islands: int, score: Callable[[int, Random], float]) -> list[float]:
    rng = Random(0)
    tree = Tree(Setting(islands, None, Outcome(START, START, 0.0, 0.5, 0.0)))
    running: list[Assignment] = []
    for island in range(islands):
        running.append(tree.ask([island], running, rng))
    times = []
    for commit in range(1, COMMITS + TIMED + 1):
        turn = running.pop(rng.randrange(islands))
        outcome = Outcome(commit, turn.commit, score(commit, rng), 0.5, 1.0)
        began = thread_time()
        tree.tell(turn, outcome)
        running.append(tree.ask([turn.island], running, rng))
        times.append(thread_time() - began)
    return times[COMMITS:]
