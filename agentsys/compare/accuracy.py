"""Strict accuracy: over the problems of one task, how many each variant solves outright."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import mean

from atoll.agentsys.compare import stats
from atoll.agentsys.compare.grouping import Group, group
from atoll.agentsys.compare.records import Record

_GAVE_UP = ("fruitless", "context")
"""Such runs are unfinished, but to leave them out would drop the hardest problems."""


@dataclass(frozen=True, slots=True)
class Rate:
    variant: str
    solved: dict[str, float]
    """By problem, the share of its runs whose winner met `budget.target` on every split."""
    accuracy: float
    interval: stats.Interval


@dataclass(frozen=True, slots=True)
class Duel:
    """Two variants, problem by problem."""

    variant: str
    against: str
    wins: int
    losses: int
    p: float


@dataclass(frozen=True, slots=True)
class Accuracy:
    task: str
    problems: list[str]
    left_out: list[str]
    """Problems that some variant has not finished."""
    held_out: bool
    """Whether the task has a split that the search never saw."""
    rates: list[Rate]
    tests: list[Duel]


def accuracies(records: Sequence[Record]) -> Iterator[Accuracy]:
    by_task: defaultdict[str, list[Record]] = defaultdict(list)
    for run in records:
        if run.given.spec.budget.target is not None and (run.finished or run.ending in _GAVE_UP):
            by_task[run.given.name].append(run)
    return (_accuracy(task, group(runs)) for task, runs in by_task.items())


def _accuracy(task: str, problems: list[Group]) -> Accuracy:
    shares = {
        one.task: {variant.name: mean(map(_solved, variant.runs)) for variant in one.variants}
        for one in problems
    }
    variants = max(shares.values(), key=len).keys()
    complete = {name: row for name, row in shares.items() if row.keys() >= variants}
    rates = [_rate(one, {name: row[one] for name, row in complete.items()}) for one in variants]
    return Accuracy(
        task,
        problems=list(complete),
        left_out=[name for name in shares if name not in complete],
        held_out=all(len(one.example.prepared.spec.splits) > 1 for one in problems),
        rates=rates,
        tests=[_duel(*pair) for pair in stats.pairs(rates)],
    )


def _solved(run: Record) -> float:
    objective, target = run.prepared.spec.objective, run.given.spec.budget.target
    assert target is not None
    bar = objective.fitness(target)
    return float(all(s is not None and objective.fitness(s) >= bar for s in run.scores.values()))


def _rate(variant: str, solved: dict[str, float]) -> Rate:
    # Seeds of one problem are no new problems, so they do not narrow the interval.
    share = mean(solved.values())
    return Rate(variant, solved, share, stats.share_interval(share, len(solved)))


def _duel(one: Rate, other: Rate) -> Duel:
    leads = [share - other.solved[problem] for problem, share in one.solved.items()]
    wins, losses = sum(lead > 0 for lead in leads), sum(lead < 0 for lead in leads)
    return Duel(one.variant, other.variant, wins, losses, stats.sign_test(wins, losses))
