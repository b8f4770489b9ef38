"""Every expected value here is worked out on paper."""

import json
from dataclasses import asdict, replace
from itertools import count
from pathlib import Path

import pytest
from pytest import approx
from rich.console import Console

from atoll.agentsys.compare import stats
from atoll.agentsys.compare.likeness import copy_of
from atoll.agentsys.compare.plots import write_plot
from atoll.agentsys.compare.records import Label, Record, Step
from atoll.agentsys.compare.report import report_on
from atoll.agentsys.compare.sheets import write_sheets
from atoll.agentsys.compare.tables import render
from atoll.tasks.loader import load_task
from tests.compare.studies import sheet
from tests.support.tasks import write_task

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")


@pytest.mark.parametrize(
    ("ours", "theirs", "u", "p"),
    [
        # Of the 252 ways to deal ten ranks, one is a sweep for each side.
        ([6, 7, 8, 9, 10], [1, 2, 3, 4, 5], 25, 2 / 252),
        # Of 70 ways, one gives U = 0 and one U = 1.
        ([1, 2, 3, 5], [4, 6, 7, 8], 1, 4 / 70),
        ([1, 1, 1, 1], [0, 0, 0, 0], 16, 2 / 70),
        # Five of the 70 put all three ones on our side.
        ([1, 1, 1, 0], [0, 0, 0, 0], 14, 10 / 70),
        ([3, 3, 3], [3, 3, 3], 4.5, 1),
        ([None] * 4, [-9, -8, -7, -6], 0, 2 / 70),
        ([None, None], [None, None], 2, 1),
        ([5], [1, 1, 2], 3, 2 / 4),
    ],
)
def test_mann_whitney(ours, theirs, u, p):
    assert stats.mann_whitney(ours, theirs) == approx((u, p))


def test_many_runs_use_the_normal_approximation():
    # A sweep of 60 over 60 has z = 1799.5 / sqrt(3600 * 121 / 12) = 9.445.
    assert stats.mann_whitney(range(60, 120), range(60))[1] == approx(3.6e-21, rel=0.05)


@pytest.mark.parametrize(
    ("n", "m", "expected"),
    [(3, 3, True), (3, 4, True), (3, 5, False), (4, 4, False), (1, 39, True), (1, 40, False)],
)
def test_too_few(n, m, expected):
    assert stats.too_few(n, m) is expected


def test_bootstrap():
    # A resample holds the 10 at most twice in 94.2% of cases, and at most thrice in 99.3%.
    assert stats.mean_interval([0, 0, 10, 0, 0]) == (0, 6)
    assert stats.difference_interval([1, 1, 1], [0, 0, 10, 0, 0]) == (-5, 1)
    assert stats.mean_interval([2, 2, 2]) == (2, 2)
    assert stats.mean_interval([2]) is None
    scores = [0.3, 0.11, 0.72, 0.5, 0.93, 0.27, 0.64]
    assert stats.mean_interval(scores) == stats.mean_interval(scores[::-1])


@pytest.fixture
def run(tmp_path):
    """Makes the record of a finished run that minimises."""
    folder = write_task(tmp_path / "toy", objective={"metric": "loss", "goal": "minimize"})
    task, serials = copy_of(load_task(folder, ["model.name=openai/x"])), count()

    def make(variant, final, steps=((0, 0.0, 10.0),), name="toy"):
        return Record(
            folder=Path("runs", "toy", "variant", str(serial := next(serials))),
            identity=serial,
            label=Label(task=name, variant=variant, place=0, usd=10),
            given=task,
            prepared=task,
            ending="commits",
            allowed_usd=10,
            usd=steps[-1][1] + 1 if steps else 0,
            commits=steps[-1][0] + 1 if steps else 0,
            scores={"search": final},
            steps=[Step(*step) for step in steps],
        )

    return make


def everything(report, folder):
    """All that a report writes, as one text."""
    screen = Console(width=200)
    with screen.capture() as captured:
        screen.print(*render(report))
    sheets = [path.read_text() for path in write_sheets(report, folder)]
    for task in report.tasks:
        assert write_plot(task, folder).read_bytes().startswith(b"\x89PNG")
    return "\n".join([captured.get(), *sheets, json.dumps(asdict(report), allow_nan=False)])


def test_curves_hold_their_last_value_and_meet(run):
    [task] = report_on(
        [
            run("fast", 4, [(0, 0, 10), (1, 0.5, 4)]),
            run("fast", 2, [(0, 0, 10), (3, 1.0, 8), (6, 3.0, 2)]),
            run("slow", 5, [(0, 0, 10), (8, 0.2, 5)]),
            run("slow", 7, [(0, 0, 10), (9, 0.4, 7)]),
        ]
    ).tasks
    assert task.variants[0].curves == {
        "commits": [(0, 10), (1, 7), (3, 6), (6, 3), (7, 3)],
        "usd": [(0, 10), (0.5, 7), (1, 6), (3, 3), (4, 3)],
    }
    assert [(one.variant, one.target, one.commits, one.usd) for one in task.reach] == [
        ("fast", 6, 3, 1.0),
        ("slow", 3, None, None),
    ]


def test_a_curve_begins_when_every_run_has_a_score(run):
    [task] = report_on([run("a", 1, [(2, 0, 1)]), run("a", 3, [(4, 0, 3)])]).tasks
    assert task.variants[0].curves["commits"] == [(4, 2), (5, 2)]


def test_lower_wins_when_minimising(run):
    report = report_on([run("high", 5 + n) for n in range(4)] + [run("low", n) for n in range(4)])
    [test] = report.tasks[0].tests
    assert (test.difference, test.u, test.p, test.better) == (5, 0, approx(2 / 70), "low")
    assert report.notes == []


def test_three_runs_each_are_too_few(run, tmp_path):
    report = report_on([run("high", 5 + n) for n in range(3)] + [run("low", n) for n in range(3)])
    assert report.tasks[0].tests[0].better is None
    assert "too few runs to tell. With 3 against 3" in everything(report, tmp_path)


def test_a_failed_winner_ranks_last_and_is_in_no_mean(run):
    runs = [run("a", score) for score in (1, 3, None)] + [run("b", 9), run("b", 9)]
    [task] = report_on(runs).tasks
    quality, [test] = task.variants[0].splits["search"], task.tests
    assert (quality.runs, quality.failed, quality.mean) == (3, 1, 2)
    assert (test.u, test.difference, test.interval) == (4, None, None)


def test_unfinished_runs_are_in_no_figure(run):
    report = report_on([run("a", 1), replace(run("a", 99), ending="killed")])
    assert report.tasks[0].variants[0].splits["search"].mean == 1
    assert [one.stop_reason for one in report.unfinished] == ["killed"]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [([0.1] * 4, [0.1] * 4), ([None] * 2, [1, None]), ([1], [2]), ([1.7e308] * 2, [-1.7e308, 0])],
)
def test_degenerate_scores_give_no_nan(run, tmp_path, ours, theirs):
    runs = [
        run(name, score, [] if score is None else [(0, 0, score)])
        for name, scores in (("a", ours), ("b", theirs))
        for score in scores
    ]
    text = everything(report_on(runs), tmp_path).lower().replace("unfinished", "")
    assert "nan" not in text and "inf" not in text


def test_names_stay_text(run, tmp_path):
    names = ["=1+1", "$\\nosuch{$", "[red]_x[/bad]\x1b[2J", "@SUM(A1)", "島"]
    report = report_on([run(name, -1, name="../-$\\x$") for name in names])
    (out := tmp_path / "out").mkdir()
    screen = everything(report, out).partition("task,variant")[0]
    assert "[red]_x[/bad]\\x1b[2J" in screen and "\x1b[2J" not in screen
    rows = sheet(out / "final.csv")
    assert [row["variant"] for row in rows] == ["'=1+1", *names[1:3], "'@SUM(A1)", "島"]
    assert rows[0]["mean"] == "-1"
    assert len(list(out.glob("*.png"))) == 1
