"""The simple schedules that a search has to beat."""

from collections.abc import Sequence
from random import Random

from atoll.islands.policy import START, Assignment, Move, Outcome, Setting


class RoundRobin:
    """One lasting agent per island, and the same number of commits for each.

    With a budget, each island works through its share at its own pace. Without one the run
    may stop at any moment, so the islands are kept level.
    """

    def __init__(self, setting: Setting) -> None:
        self._budget = setting.commits
        self._made = [0] * setting.islands
        self._tips = [START] * setting.islands

    def ask(
        self, idle: Sequence[int], running: Sequence[Assignment], rng: Random
    ) -> Assignment | None:
        island = min(idle, key=lambda island: (self._made[island], island))
        made = self._made[island]
        if running and made >= self._allowance(island, running):
            return None
        return Assignment(island, Move.CONTINUE, self._tips[island], reasons={"commits": made})

    def tell(self, assignment: Assignment, outcome: Outcome) -> None:
        if outcome.commit is not None:
            self._made[assignment.island] += 1
            self._tips[assignment.island] = outcome.commit

    def _allowance(self, island: int, running: Sequence[Assignment]) -> int:
        if self._budget is None:
            return min(self._made[turn.island] for turn in running) + 1
        each, spare = divmod(self._budget, len(self._made))
        return each + (island < spare)


class BestOfN:
    """Independent attempts: every turn is a new agent at the starting program."""

    def __init__(self, setting: Setting) -> None:
        pass

    def ask(self, idle: Sequence[int], running: Sequence[Assignment], rng: Random) -> Assignment:
        return Assignment(idle[0], Move.NEW, START)

    def tell(self, assignment: Assignment, outcome: Outcome) -> None:
        pass


class Linear:
    """One agent makes every commit, each from the one before. The other islands stay idle."""

    def __init__(self, setting: Setting) -> None:
        self._tip = START

    def ask(
        self, idle: Sequence[int], running: Sequence[Assignment], rng: Random
    ) -> Assignment | None:
        return None if running or 0 not in idle else Assignment(0, Move.CONTINUE, self._tip)

    def tell(self, assignment: Assignment, outcome: Outcome) -> None:
        if assignment.island == 0 and outcome.commit is not None:
            self._tip = outcome.commit
