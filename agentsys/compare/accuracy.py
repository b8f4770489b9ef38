"""Strict accuracy: over the problems of one task, how many each variant solves outright."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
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
    mean_score: float | None
    """Over problems, on the last split. None if a winner has no score there."""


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
    runs = {one.task: {variant.name: variant.runs for variant in one.variants} for one in problems}
    variants = max(runs.values(), key=len).keys()
    complete = {name: row for name, row in runs.items() if row.keys() >= variants}
    rates = [_rate(one, {name: row[one] for name, row in complete.items()}) for one in variants]
    return Accuracy(
        task,
        problems=list(complete),
        left_out=[name for name in runs if name not in complete],
        held_out=all(len(one.example.prepared.spec.splits) > 1 for one in problems),
        rates=rates,
        tests=[_duel(*pair) for pair in stats.pairs(rates)],
    )


def _solved(run: Record) -> float:
    objective, target = run.prepared.spec.objective, run.given.spec.budget.target
    assert target is not None
    bar = objective.fitness(target)
    return float(all(s is not None and objective.fitness(s) >= bar for s in run.scores.values()))


def _rate(variant: str, by_problem: Mapping[str, Sequence[Record]]) -> Rate:
    solved = {name: mean(map(_solved, runs)) for name, runs in by_problem.items()}
    # Seeds of one problem are no new problems, so they do not narrow the interval.
    share = mean(solved.values())
    interval = stats.share_interval(share, len(solved))
    return Rate(variant, solved, share, interval, _mean_score(by_problem.values()))


def _mean_score(problems: Iterable[Sequence[Record]]) -> float | None:
    means = []
    for runs in problems:
        finals = [run.scores.get(run.prepared.spec.splits[-1]) for run in runs]
        if None in finals:
            return None
        means.append(mean(score for score in finals if score is not None))
    return mean(means)


def _duel(one: Rate, other: Rate) -> Duel:
    leads = [share - other.solved[problem] for problem, share in one.solved.items()]
    wins, losses = sum(lead > 0 for lead in leads), sum(lead < 0 for lead in leads)
    return Duel(one.variant, other.variant, wins, losses, stats.sign_test(wins, losses))
