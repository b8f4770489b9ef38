"""Comparing runs that no study made."""

import shutil

from tests.compare.studies import refusal
from tests.support.runs import NATIVE, atoll, summary_of
from tests.support.tasks import EVALUATOR, write_task


def run(task, out, *overrides):
    summary_of("run", task, "--out", out, NATIVE, "budget.commits=1", *overrides)


def sizes(report):
    return {
        task["task"]: {variant["name"]: len(variant["runs"]) for variant in task["variants"]}
        for task in report["tasks"]
    }


def test_runs_are_grouped_by_the_settings_that_differ(tmp_path):
    task = write_task(tmp_path / "toy")
    run(task, "all/1", "search.islands=1", "search.bins=4")
    run(task, "all/2", "search.islands=1", "search.bins=4", "search.seed=1")
    run(task, "all/deeper/3", "search.islands=2")
    shutil.copytree("all/1", "copy")
    report = summary_of("compare", "all", "all/1", "copy", "--out", "result")
    assert sizes(report) == {"toy": {"search.islands=1": 2, "search.islands=2": 1}}
    assert report["tasks"][0]["variants"][0]["settings"] == {"search.islands": 1, "search.bins": 4}
    assert (tmp_path / "result" / "toy.png").is_file()
    text = atoll("compare", "all").stdout
    assert "too few runs to tell" in text and "no evidence about LLMs" in text


def test_unlike_tasks_are_never_set_against_each_other(tmp_path):
    task = write_task(tmp_path / "toy", params={"n": 1}, files={"data.csv": "1"})
    run(task, "plain")
    run(task, "wide", "search.islands=4")
    run(task, "upside-down", "objective.goal=minimize")
    run(task, "larger", "params.n=2")
    (task / "data.csv").write_text("2")
    run(task, "new-data")
    (task / "evaluate.py").write_text(EVALUATOR.replace("1", "2"))
    run(task, "new-evaluator")
    for other, why in [
        ("upside-down", "objective.goal"),
        ("larger", "params.n"),
        ("new-data", "data.csv"),
        ("new-evaluator", "evaluate.py"),
    ]:
        assert why in refusal("plain", other)
    report = summary_of("compare", "plain", "wide", "larger")
    assert sizes(report) == {
        "toy (1)": {"search.islands=3": 1, "search.islands=4": 1},
        "toy (2)": {"all": 1},
    }
    assert any("toy (2) differs from toy (1) in params.n" in note for note in report["notes"])


def test_what_is_no_run_is_refused(tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "broken").mkdir()
    (tmp_path / "broken" / "journal.sqlite").write_text("not a database, " * 20)
    assert "holds none" in refusal("empty")
    assert "damaged" in refusal("broken")
    assert "for a study" in refusal("empty", "--model", "offline")
