"""Choosing between the proxy and a shared process: once, from the starting program alone."""

import math
import time
from dataclasses import replace
from itertools import product
from textwrap import shorten

from atoll.tasks.runtime import Candidate

from . import attempts
from .plan import Plan
from .verdict import Verdict

ROUNDS = 6
STEADY_ROUNDS = 3
"""Enough where the score has not varied."""
PATIENCE_SECONDS = 30
"""After this long, two rounds must do."""
NEAR = 0.1
"""How far the proxy may move a score that varies anyway, as one that counts time does."""
NEAR_IN_HASTE = 0.5
"""The same where rounds are cut short, so that chance does not cost a task its proxy."""


class Trial:
    def __init__(self, plan: Plan, start: Candidate) -> None:
        self.objects: set[str] = set()
        self._plan = plan
        self._start = start
        self._breaches: list[str] = []
        self._remark = ""
        self._score_of_failure: float | None = None
        """What the evaluator gave the starting program, where that failed behind the proxy."""

    def objection(self) -> str | None:
        """Return why the proxy will not do for this evaluator, if it will not."""
        # A better program will reach stages that the starting one does not.
        ungated = replace(self._plan, thresholds=[-math.inf for _ in self._plan.thresholds])
        for plan in [ungated, self._plan] if self._plan.thresholds else [self._plan]:
            apart = self._separate(plan)
            if self._breaches or self._plan.isolation == "separate":
                return next(iter(self._breaches), None)
            together = self._shared(plan)
            # A bare `raise` has no text, so in a shared process its 0 can pass for a success.
            if together not in (-math.inf, self._score_of_failure):
                return self._difference(plan, [apart], [together])
            if apart > -math.inf:
                break
        return None

    def _difference(self, plan: Plan, apart: list[float], together: list[float]) -> str | None:
        """Evaluate both ways until the scores agree, or chance no longer explains them."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not any(_near(one, other, 1e-9) for one, other in product(apart, together)):
            varies = len(set(together)) > 1
            is_late = len(apart) > 1 and time.monotonic() > deadline
            if varies and _overlap(apart, together, NEAR_IN_HASTE if is_late else NEAR):
                break
            if is_late or len(apart) == (ROUNDS if varies else STEADY_ROUNDS):
                return (
                    f"the starting program {_told(together[0])} in the evaluator's process "
                    f"but {_told(apart[0])} outside it{self._remark}"
                )
            apart.append(self._separate(plan))
            together.append(self._shared(plan))
        return None

    def _separate(self, plan: Plan) -> float:
        records = attempts.new_records()
        verdict = attempts.in_a_fork(
            lambda: attempts.separate(plan, self._start, records, trial=True), plan.seconds
        )
        self._breaches += records.read("breaches")
        self.objects.update(records.read("objects"))
        if verdict.failed:
            self._remark = f" ({shorten(verdict.feedback, 300)})"
            self._score_of_failure = verdict.metrics.get(plan.metric)
        return self._score(verdict)

    def _shared(self, plan: Plan) -> float:
        return self._score(
            attempts.in_a_fork(lambda: attempts.shared(plan, self._start), plan.seconds)
        )

    def _score(self, verdict: Verdict) -> float:
        score = verdict.metrics.get(self._plan.metric, math.nan)
        return score if math.isfinite(score) and not verdict.failed else -math.inf


def _overlap(ours: list[float], theirs: list[float], tolerance: float) -> bool:
    """Whether their ranges meet, to a relative tolerance."""
    higher_floor, lower_ceiling = max(min(ours), min(theirs)), min(max(ours), max(theirs))
    return higher_floor <= lower_ceiling or _near(higher_floor, lower_ceiling, tolerance)


def _near(one: float, other: float, tolerance: float) -> bool:
    return math.isclose(one, other, rel_tol=tolerance, abs_tol=1e-12)


def _told(score: float) -> str:
    return "fails" if score == -math.inf else f"scores {score:.6g}"
