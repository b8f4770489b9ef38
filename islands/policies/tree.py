"""Tree search over commits, whose moves continue, fork or restart agents."""

from collections.abc import Sequence
from math import inf
from random import Random

from atoll.islands.policy import START, Assignment, Move, Outcome, Setting


class Tree:
    """Draws each move's chance of a new best from its record, and takes the luckiest."""

    def __init__(self, setting: Setting) -> None:
        self._tips = [START] * setting.islands
        self._best = START
        self._record = -inf if setting.start.fitness is None else setting.start.fitness
        self._wins = {Move.CONTINUE: 4.0, Move.FORK: 1.0, Move.NEW: 0.2}
        self._losses = dict.fromkeys(Move, 4.0)

    def ask(self, idle: Sequence[int], running: Sequence[Assignment], rng: Random) -> Assignment:
        island = idle[0]
        draws = {move: rng.betavariate(self._wins[move], self._losses[move]) for move in Move}
        move = max(draws, key=draws.__getitem__)
        commit = {Move.CONTINUE: self._tips[island], Move.FORK: self._best, Move.NEW: START}[move]
        reasons = {move.value: draw for move, draw in draws.items()}
        return Assignment(island, move, commit, digest=move != Move.CONTINUE, reasons=reasons)

    def tell(self, assignment: Assignment, outcome: Outcome) -> None:
        if outcome.commit is not None:
            self._tips[assignment.island] = outcome.commit
            if outcome.fitness is not None and outcome.fitness > self._record:
                self._best, self._record = outcome.commit, outcome.fitness
                self._wins[assignment.move] += 1
                return
        self._losses[assignment.move] += 1
