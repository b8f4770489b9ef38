"""Mean best-so-far on the search split, against commits or dollars."""

from bisect import bisect_right
from collections.abc import Sequence
from math import isclose
from operator import attrgetter
from statistics import mean
from typing import Literal, TypeAlias

from atoll.agentsys.compare.records import Record
from atoll.tasks.spec import Objective

Axis: TypeAlias = Literal["commits", "usd"]
Curve: TypeAlias = list[tuple[float, float]]
"""Budgets and scores. Each score holds until the next budget."""


def mean_curve(runs: Sequence[Record], axis: Axis) -> Curve:
    """It begins once every run has a score. A run that has ended holds its last."""
    if not all(run.steps for run in runs):
        return []
    spent = attrgetter(axis)
    first = max(spent(run.steps[0]) for run in runs)
    budgets = {spent(step) for run in runs for step in run.steps} | {max(map(spent, runs))}
    return [
        (at, mean(run.steps[bisect_right(run.steps, at, key=spent) - 1].score for run in runs))
        for at in sorted(budgets)
        if at >= first
    ]


def budget_to_reach(curve: Curve, target: float, objective: Objective) -> float | None:
    for budget, score in curve:
        # Means that are equal on paper can differ in their last bit.
        level = isclose(score, target, rel_tol=1e-14)
        if level or objective.fitness(score) > objective.fitness(target):
            return budget
    return None
