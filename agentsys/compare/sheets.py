"""A report as CSV files."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

from atoll.agentsys.compare.report import Report, TaskReport
from atoll.agentsys.compare.stats import Interval
from atoll.agentsys.journal.exporting import write_csv

Row: TypeAlias = tuple[Any, ...]


def write_sheets(report: Report, folder: Path) -> Iterator[Path]:
    sheets = {
        "runs": ("variant seed split score failed commits usd stop_reason offline run", _runs),
        "final": ("variant split runs failed mean low high offline", _final),
        "tests": ("split variant against difference low high u p too_few better", _tests),
        "reach": ("variant against target commits usd", _reach),
        "curves": ("variant axis budget mean_best", _curves),
    }
    for name, (header, rows_of) in sheets.items():
        rows = ((task.task, *row) for task in report.tasks for row in rows_of(task))
        path = folder / f"{name}.csv"
        write_csv(path, ["task", *header.split()], rows)
        yield path
    if report.accuracy:
        path = folder / "accuracy.csv"
        header = "task variant problems accuracy low high mean_score"
        write_csv(path, header.split(), _rates(report))
        yield path


def _rates(report: Report) -> Iterator[Row]:
    for one in report.accuracy:
        for rate in one.rates:
            figures = rate.accuracy, *rate.interval, rate.mean_score
            yield one.task, rate.variant, len(one.problems), *figures


def _ends(interval: Interval | None) -> Row:
    return interval or (None, None)


def _runs(task: TaskReport) -> Iterator[Row]:
    for variant in task.variants:
        for run in variant.runs:
            whole = run.commits, run.usd, run.stop_reason, variant.offline, run.run
            for split, score in run.scores.items():
                yield variant.name, run.seed, split, score, score is None, *whole


def _final(task: TaskReport) -> Iterator[Row]:
    for variant in task.variants:
        for split, one in variant.splits.items():
            figures = one.runs, one.failed, one.mean, *_ends(one.interval)
            yield variant.name, split, *figures, variant.offline


def _tests(task: TaskReport) -> Iterator[Row]:
    for one in task.tests:
        figures = one.difference, *_ends(one.interval), one.u, one.p
        yield one.split, one.variant, one.against, *figures, one.too_few, one.better


def _reach(task: TaskReport) -> Iterator[Row]:
    return ((one.variant, one.against, one.target, one.commits, one.usd) for one in task.reach)


def _curves(task: TaskReport) -> Iterator[Row]:
    for variant in task.variants:
        for axis, curve in variant.curves.items():
            if task.paid or axis != "usd":
                yield from ((variant.name, axis, *point) for point in curve)
