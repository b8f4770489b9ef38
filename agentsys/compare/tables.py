"""A report, for a person at a terminal."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from rich.console import RenderableType
from rich.table import Column, Table

from atoll.agentsys.cli.terminal import dollars, number, one_line, styled
from atoll.agentsys.compare.accuracy import Accuracy, Rate
from atoll.agentsys.compare.grouping import assignment
from atoll.agentsys.compare.records import CUT_SHORT
from atoll.agentsys.compare.report import Contrast, Quality, Report, TaskReport
from atoll.agentsys.compare.stats import ALPHA, Interval

_LEGEND = (
    "Brackets hold bootstrap 95% intervals. p is from a two-sided Mann-Whitney test, "
    "not corrected for the number of tests."
)
_ACCURACY_LEGEND = (
    "A run solves its problem if the winner meets budget.target on every split. Brackets hold "
    "Wilson 95% intervals over problems. p is from a two-sided sign test, by problem."
)
_NOTHING_HELD_OUT = (
    "The search picked its winners on these same scores, so this is the rate for the best of a "
    "run's commits, and not for unseen tests."
)
MOST_LISTED = 30
"""Problems in a table. The files have them all."""


def render(report: Report) -> Iterator[RenderableType]:
    detailed = [task for task in report.tasks if not task.pooled]
    for task in detailed:
        yield ""
        yield styled(f"{task.task}: {task.goal} {task.metric}", "bold")
        yield from _variants(task)
        yield from ("", _finals(task), *_tests(task))
        if task.reach:
            yield from ("", _reach(task))
    if detailed:
        yield from ("", styled(_LEGEND, "dim"))
    for accuracy in report.accuracy:
        yield from _accuracy(accuracy)
    for note in report.notes:
        yield styled(note, "yellow")
    for run in report.unfinished:
        why = "cut short by the study's cap" if run.stop_reason == CUT_SHORT else run.stop_reason
        yield styled(f"Left out as unfinished ({why}): {run.run}", "yellow")


def _accuracy(one: Accuracy) -> Iterator[RenderableType]:
    count = len(one.problems)
    yield ""
    yield styled(f"{one.task}: strict accuracy on {count:,} problem{'s' * (count > 1)}", "bold")
    if 1 < count <= MOST_LISTED:
        solved = ((name, *(f"{r.solved[name]:.0%}" for r in one.rates)) for name in one.problems)
        yield from (_table(("problem", *(rate.variant for rate in one.rates)), solved), "")
    yield _table(("variant", "strict accuracy", "mean final score"), map(_rate, one.rates))
    if one.tests:
        yield from ("", _duels(one))
    yield from ("", styled(_ACCURACY_LEGEND, "dim"))
    if not one.held_out:
        yield styled(_NOTHING_HELD_OUT, "dim")
    if one.left_out:
        names = one_line(", ".join(one.left_out), 200)
        yield styled(f"Not counted, as some variant has not finished them: {names}", "yellow")


def _rate(rate: Rate) -> tuple[str, str, str]:
    accuracy = f"{rate.accuracy:.1%}{_bracketed(rate.interval, '.1%')}"
    return rate.variant, accuracy, "-" if rate.mean_score is None else number(rate.mean_score)


def _duels(one: Accuracy) -> Table:
    rows = []
    for test in one.tests:
        leader = test.variant if test.wins > test.losses else test.against
        figures = str(test.wins), str(test.losses), f"{test.p:.2g}"
        rows.append((test.variant, test.against, *figures, leader if test.p < ALPHA else "unclear"))
    return _table(("variant", "against", "ahead on", "behind on", "p", "better"), rows)


def _variants(task: TaskReport) -> Iterator[RenderableType]:
    for variant in task.variants:
        cost = f" and {dollars(variant.mean_usd)}" if task.paid else ""
        runs = f"{len(variant.runs)} run{'s' * (len(variant.runs) > 1)}"
        settings = " ".join(assignment(*pair) for pair in variant.settings.items())
        line = styled(f"{variant.name}: {runs} of {variant.mean_commits:,.0f} commits{cost}")
        if settings not in variant.name:
            line += styled(f"  {one_line(settings, 200)}", "dim")
        yield line


def _finals(task: TaskReport) -> Table:
    rows = (
        (split, variant.name, _quality(variant.splits[split]))
        for split in task.splits
        for variant in task.variants
    )
    return _table(("split", "variant", "mean final score"), rows)


def _quality(quality: Quality) -> str:
    failed = f"{quality.failed} of {quality.runs} failed"
    if quality.mean is None:
        return failed if quality.runs else "not scored"
    figure = f"{number(quality.mean)}{_bracketed(quality.interval, '.6g')}"
    return f"{figure}, {failed}" if quality.failed else figure


def _tests(task: TaskReport) -> Iterator[RenderableType]:
    for (one, other), tests in groupby(task.tests, lambda test: (test.variant, test.against)):
        rows = ((test.split, _difference(test), f"{test.p:.2g}", _verdict(test)) for test in tests)
        yield from ("", styled(f"{one} against {other}"))
        yield _table(("split", "difference", "p", "better"), rows)


def _difference(test: Contrast) -> str:
    if test.difference is None:
        return "-"
    return f"{test.difference:.3g}{_bracketed(test.interval, '.3g')}"


def _verdict(test: Contrast) -> str:
    return "too few runs" if test.too_few else test.better or "unclear"


def _reach(task: TaskReport) -> Table:
    rows = []
    for reach in task.reach:
        budget = "not reached" if reach.commits is None else f"{reach.commits:,.0f} commits"
        cost = "" if reach.usd is None else f", or {dollars(reach.usd)}"
        rows.append((reach.variant, f"{reach.against} ({number(reach.target)})", budget + cost))
    return _table(("variant", "reaches the best of", "after"), rows)


def _bracketed(interval: Interval | None, form: str) -> str:
    return f" [{interval[0]:{form}}, {interval[1]:{form}}]" if interval else ""


def _table(titles: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    columns = (Column(styled(title), overflow="fold") for title in titles)
    table = Table(*columns, box=None, header_style="dim", pad_edge=False)
    above = None
    for first, *rest in rows:
        table.add_row(*map(styled, ("" if first == above else first, *rest)))
        above = first
    return table
