"""What a set of runs shows, as plain data."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import isfinite
from statistics import mean
from typing import Any

from atoll.agentsys.compare import stats
from atoll.agentsys.compare.accuracy import Accuracy, accuracies
from atoll.agentsys.compare.caveats import caveats
from atoll.agentsys.compare.curves import Axis, Curve, budget_to_reach, mean_curve
from atoll.agentsys.compare.grouping import Group, Variant, group
from atoll.agentsys.compare.records import Record
from atoll.tasks.spec import Objective


@dataclass(frozen=True, slots=True)
class RunRow:
    run: str
    seed: int
    stop_reason: str
    commits: int
    usd: float
    scores: dict[str, float | None]


@dataclass(frozen=True, slots=True)
class Quality:
    """Of a variant's winners on one split. The mean leaves out those that failed there."""

    runs: int
    failed: int
    mean: float | None
    interval: stats.Interval | None


@dataclass(frozen=True, slots=True)
class VariantReport:
    name: str
    settings: dict[str, Any]
    offline: bool
    mean_commits: float
    mean_usd: float
    splits: dict[str, Quality]
    curves: dict[Axis, Curve]
    runs: list[RunRow]


@dataclass(frozen=True, slots=True)
class Contrast:
    split: str
    variant: str
    against: str
    difference: float | None
    """Of means, in the score's units. None where a winner failed, since that has no number."""
    interval: stats.Interval | None
    u: float
    """The pairs of runs in which `variant` did better; a tie counts half."""
    p: float
    too_few: bool
    better: str | None


@dataclass(frozen=True, slots=True)
class Reach:
    """The budget at which a variant's mean curve meets the end of another's; None for never."""

    variant: str
    against: str
    target: float
    commits: float | None
    usd: float | None


@dataclass(frozen=True, slots=True)
class TaskReport:
    task: str
    metric: str
    goal: str
    splits: list[str]
    paid: bool
    variants: list[VariantReport]
    tests: list[Contrast]
    reach: list[Reach]
    pooled: bool
    """It is one problem among several, with too few runs for tables and a plot of its own."""


@dataclass(frozen=True, slots=True)
class Report:
    tasks: list[TaskReport]
    accuracy: list[Accuracy]
    unfinished: list[RunRow]
    """These are in no figure of `tasks`."""
    notes: list[str]


def report_on(records: Sequence[Record]) -> Report:
    groups = group([record for record in records if record.finished])
    unfinished = [_row(record) for record in records if not record.finished]
    accuracy = list(accuracies(records))
    among_others = {
        name for one in accuracy if len(names := one.problems + one.left_out) > 1 for name in names
    }
    pooled = {one.task for one in groups if one.task in among_others and _thin(one)}
    tasks = [_task(one, pooled=one.task in pooled) for one in groups]
    return Report(tasks, accuracy, unfinished, list(caveats(groups, pooled)))


def _thin(runs: Group) -> bool:
    most = max(len(variant.runs) for variant in runs.variants)
    return stats.too_few(most, most)


def _task(runs: Group, *, pooled: bool) -> TaskReport:
    spec = runs.example.prepared.spec
    variants = [_variant(variant, spec.splits) for variant in runs.variants]
    pairs = stats.pairs(variants)
    paid = any(variant.mean_usd for variant in variants)
    return TaskReport(
        task=runs.task,
        metric=spec.objective.metric,
        goal=spec.objective.goal,
        splits=spec.splits,
        paid=paid,
        variants=variants,
        tests=[
            _contrast(one, other, split, spec.objective)
            for one, other in pairs
            for split in spec.splits
            if one.splits[split].runs and other.splits[split].runs
        ],
        reach=[reach for pair in pairs for reach in _reaches(*pair, spec.objective, paid=paid)],
        pooled=pooled,
    )


def _row(run: Record) -> RunRow:
    return RunRow(str(run.folder), run.seed, run.ending, run.commits, run.usd, run.scores)


def _variant(variant: Variant, splits: Sequence[str]) -> VariantReport:
    runs = variant.runs
    rows = [_row(run) for run in runs]
    return VariantReport(
        name=variant.name,
        settings=variant.settings,
        offline=any(run.offline for run in runs),
        mean_commits=mean(run.commits for run in runs),
        mean_usd=mean(run.usd for run in runs),
        splits={split: _quality(_finals(rows, split)) for split in splits},
        curves={"commits": mean_curve(runs, "commits"), "usd": mean_curve(runs, "usd")},
        runs=rows,
    )


def _finals(runs: Sequence[RunRow], split: str) -> list[float | None]:
    return [run.scores[split] for run in runs if split in run.scores]


def scored(runs: Sequence[RunRow], split: str) -> list[float]:
    return [score for score in _finals(runs, split) if score is not None]


def _quality(finals: list[float | None]) -> Quality:
    scores = [score for score in finals if score is not None]
    average = mean(scores) if scores else None
    return Quality(len(finals), len(finals) - len(scores), average, stats.mean_interval(scores))


def _contrast(one: VariantReport, other: VariantReport, split: str, goal: Objective) -> Contrast:
    ours, theirs = (
        [None if score is None else goal.fitness(score) for score in _finals(side.runs, split)]
        for side in (one, other)
    )
    u, p = stats.mann_whitney(ours, theirs)
    difference = interval = None
    if None not in (*ours, *theirs):
        a, b = scored(one.runs, split), scored(other.runs, split)
        difference = gap if isfinite(gap := mean(a) - mean(b)) else None
        interval = stats.difference_interval(a, b)
    leader = one if u > len(ours) * len(theirs) / 2 else other
    too_few = stats.too_few(len(ours), len(theirs))
    better = leader.name if p < stats.ALPHA and not too_few else None
    return Contrast(split, one.name, other.name, difference, interval, u, p, too_few, better)


def _reaches(
    one: VariantReport, other: VariantReport, objective: Objective, *, paid: bool
) -> Iterator[Reach]:
    for chaser, leader in ((one, other), (other, one)):
        if curve := leader.curves["commits"]:
            target = curve[-1][1]
            commits = budget_to_reach(chaser.curves["commits"], target, objective)
            usd = budget_to_reach(chaser.curves["usd"], target, objective) if paid else None
            yield Reach(chaser.name, leader.name, target, commits, usd)
