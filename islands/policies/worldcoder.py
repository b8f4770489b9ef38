"""WorldCoder: one generated program, then Thompson sampling of which program to refine.

A program of score r starts at Beta(1 + confidence * r, 1 + confidence * (1 - r)), and each
refinement that falls short of a perfect score adds 1 to the second parameter.
"""

from array import array
from collections.abc import Sequence
from random import Random

import numpy as np

from atoll.islands.policies.actions import Action
from atoll.islands.policies.params import number
from atoll.islands.policy import START, Assignment, Outcome, Setting


class WorldCoder:
    def __init__(self, setting: Setting, *, confidence: float = 5.0) -> None:
        self._confidence = number("confidence", confidence, 1000)
        self._pool: list[int] = []
        self._places: dict[int, int] = {}
        self._buggy: set[int] = set()
        # In the pool's order, and packed so that one call draws for every program.
        self._alphas, self._betas = array("d"), array("d")
        self._seeded = False
        if setting.start.fitness is not None:
            self._admit(START, setting.start)

    def ask(
        self, idle: Sequence[int], running: Sequence[Assignment], rng: Random
    ) -> Assignment | None:
        if not self._seeded and not running:
            return Action.GENERATE.assign(idle[0], START, {"pool": len(self._pool)})
        being_fixed = {self._places[turn.commit] for turn in running if turn.commit in self._buggy}
        if len(being_fixed) == len(self._pool):
            return None
        draws = np.random.default_rng(rng.getrandbits(64)).beta(self._alphas, self._betas)
        draws[list(being_fixed)] = -1
        place = int(draws.argmax())
        commit = self._pool[place]
        action = Action.FIX if commit in self._buggy else Action.IMPROVE
        reasons = {
            "draw": float(draws[place]),
            "alpha": self._alphas[place],
            "beta": self._betas[place],
            "pool": len(self._pool),
        }
        return action.assign(idle[0], commit, reasons)

    def tell(self, assignment: Assignment, outcome: Outcome) -> None:
        generated = outcome.parent == START and assignment.reasons.get("action") == Action.GENERATE
        if not generated and outcome.parent in self._places and outcome.score < 1:
            self._betas[self._places[outcome.parent]] += 1
        if outcome.commit is not None:
            self._seeded = True
            self._admit(outcome.commit, outcome)

    def _admit(self, commit: int, outcome: Outcome) -> None:
        self._places[commit] = len(self._pool)
        self._pool.append(commit)
        self._alphas.append(1 + self._confidence * outcome.score)
        self._betas.append(1 + self._confidence * (1 - outcome.score))
        if outcome.fitness is None:
            self._buggy.add(commit)
