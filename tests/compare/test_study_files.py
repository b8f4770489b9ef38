"""What a study's file may say, and what it may not do unasked."""

from pathlib import Path

import pytest

from atoll.agentsys.compare.grid import plan
from atoll.agentsys.compare.study import read_study
from tests.compare.studies import refusal, write_study
from tests.support.runs import atoll, summary_of
from tests.support.tasks import write_task


def planned(*words):
    return summary_of("compare", *words, "--dry-run")


def test_the_grid_goes_seed_by_seed_and_a_dry_run_writes_nothing(tmp_path):
    study = write_study(tmp_path, tasks=["toy", "bin-packing"], seeds=[7, 3])
    runs = planned(study)["runs"]
    assert [(run["seed"], run["task"], run["variant"]) for run in runs] == [
        (seed, task, variant)
        for seed in (7, 3)
        for task in ("toy", "bin-packing")
        for variant in "ab"
    ]
    assert [run["spec"]["search"]["seed"] for run in runs] == [7] * 4 + [3] * 4
    assert "Most it can cost: $0.00" in atoll("compare", study, "--dry-run").stdout
    assert not (tmp_path / "runs").exists()


def test_presets_lie_under_settings_then_task_then_variant_then_command_line(tmp_path):
    study = write_study(
        tmp_path,
        settings={"budget": {"commits": 4}, "search.bins": 2, "search.finalists": 2},
        tasks=[{"task": "toy", "name": "mine", "search.bins": 3, "limits.seconds": 3}],
        variants={
            "a": {"preset": "no-analysis", "limits": {"seconds": 4}, "limits.processes": 4},
            "b": {"search": {"migration.interval": 0}, "model": "offline"},
        },
    )
    a, b = planned(study, "limits.processes=5", "seeds=1")["runs"]
    search, limits = a["spec"]["search"], a["spec"]["limits"]
    assert (a["task"], search["analyses_per_commit"], a["spec"]["budget"]["commits"]) == (
        "mine",
        0,
        4,
    )
    assert (search["finalists"], search["bins"], limits["seconds"], limits["processes"]) == (
        2,
        3,
        4,
        5,
    )
    assert b["spec"]["search"]["migration"] == {"interval": 0, "rate": 0.3}


def other(**settings):
    return {"variants": {"a": {}, "b": settings}}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"varaints": {}}, "unknown key varaints. Did you mean variants?"),
        ({"variants": {"a": {}}}, "variants should hold at least two"),
        ({"variants": ["a", "b"]}, "variants should be a mapping"),
        ({"variants": {"a": {}, "b": 3}}, "variants.b should be a mapping"),
        ({"variants": {"a": {}, "b\x1b[2J": {}}}, "on one line"),
        ({"tasks": []}, "tasks should name at least one task"),
        ({"tasks": [{"name": "x"}]}, "tasks.0.task is missing"),
        ({"tasks": ["bin-pakcing"]}, "Did you mean bin-packing?"),
        ({"tasks": ["toy", "toy"]}, "two tasks are called 'toy'"),
        ({"seeds": 0}, "seeds should be a count"),
        ({"seeds": 10**30}, "seeds should be a count"),
        ({"seeds": [1, "x"]}, "seeds should be a count"),
        ({"seeds": [1, 1]}, "each seed once"),
        ({"seeds": 9000}, "18,000 runs"),
        ({"usd": -1}, "usd should be greater than or equal to 0"),
        ({"usd": None}, "usd should be a number"),
        ({"budget": {"commits": 3}}, "budget: put this under `settings`"),
        (other(**{"search.ilands": 2}), "study.yaml:5: unknown key search.ilands"),
        (other(search={"islands": "x"}), "study.yaml:6: search.islands should be a whole number"),
        (other(search={"policy": "tre"}), "Did you mean 'tree'?"),
        (other(search={"seed": 1}), "Use `seeds`"),
        (other(preset="no-analyses"), "Did you mean no-analysis?"),
        (other(objective={"goal": "minimize"}), "they differ in objective.goal"),
        (other(search={"islands": 1}), "the same settings as 'a'"),
        (other(program="/etc/hostname"), "leads outside"),
    ],
)
def test_a_bad_study_is_refused_before_anything_runs(tmp_path, keys, message):
    error = refusal(write_study(tmp_path, **keys))
    assert message in error and "study.yaml" in error and "\x1b" not in error
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [("", "found nothing"), ("- a", "expected a study"), ("a: [", "not valid YAML")],
)
def test_a_file_that_is_no_study(tmp_path, text, message):
    (tmp_path / "x.yaml").write_text(text)
    assert message in refusal("x.yaml")


def test_wrong_calls(tmp_path):
    study = write_study(tmp_path)
    assert "Did you mean migration?" in refusal("migraton")
    assert "is a task" in refusal("toy/task.yaml")
    assert "command line: usd should be a number" in refusal(study, "usd=lots")
    assert "not key=value" in refusal(study, "toy")
    assert "same settings" in refusal(study, "search.analyses_per_commit=2")
    assert "ANTHROPIC_API_KEY" in refusal(study, "--model", "anthropic/claude-sonnet-4-6")
    assert "Cannot write to" in refusal(study, "--out", "toy/program.py/out")


@pytest.mark.parametrize("place", ["settings", "variant", "task", "preset"])
@pytest.mark.parametrize(
    ("key", "value"),
    [("sandbox.kind", "none"), ("sandbox.env", ["HOME"]), ("budget.usd", 11)],
)
def test_far_reaching_settings_need_consent(tmp_path, place, key, value):
    section, _, name = key.partition(".")
    (tmp_path / "mine.yaml").write_text(f"{section}: {{{name}: {value}}}")
    keys = {
        "settings": {"settings": {key: value}},
        "variant": other(**{section: {name: value}}, search={"bins": 2}),
        "task": {"tasks": [{"task": "toy", key: value}]},
        "preset": other(preset="mine.yaml", search={"bins": 2}),
    }[place]
    study = write_study(tmp_path, **keys)
    error = refusal(study)
    assert "need your consent" in error and key in error
    assert planned(study, "--trust")["runs"][1]["spec"][section][name] == value
    assert planned(study, f"{key}={value}")["runs"][1]["spec"][section][name] == value


def test_a_policy_is_not_loaded_without_consent(tmp_path):
    (tmp_path / "mine.py").write_text("open('loaded', 'w').close()")
    study = write_study(tmp_path, **other(search={"policy": "mine.py:Mine"}))
    assert "need your consent" in refusal(study, "--dry-run")
    assert not (tmp_path / "loaded").exists()
    assert "cannot be loaded" in refusal(study, "--dry-run", "--trust")
    assert (tmp_path / "loaded").exists()


def test_a_high_cap_needs_consent_which_is_remembered(tmp_path):
    study = write_study(tmp_path, usd=50)
    assert "usd: 50 allows spending more than $10" in refusal(study)
    assert planned(study, "usd=60")["cap_usd"] == 60
    plan(read_study(study), None, lambda file, lines: True)
    assert planned(study)["cap_usd"] == 50
    assert "usd: 51" in refusal(write_study(tmp_path, usd=51))


def test_a_shipped_study_asks_before_it_can_spend():
    model = ["--model", "anthropic/claude-sonnet-4-6"]
    assert planned("tree")["max_usd"] == 0
    assert "usd: 100" in refusal("tree", *model, "--dry-run")
    assert planned("tree", *model, "--trust")["max_usd"] == 100
    assert planned("tree", *model, "usd=500", "seeds=1")["max_usd"] == 20


def test_a_task_outside_the_folder_needs_consent(tmp_path):
    write_task(tmp_path / "private")
    study = write_study(tmp_path / "download", tasks=["../private"])
    assert "outside the study's folder" in refusal(study)
    assert planned(study, "--trust")["runs"][0]["task"] == "private"
    assert planned(study, "tasks=private")["runs"][0]["task"] == "private"


def test_names_cannot_leave_the_folder_or_collide(tmp_path):
    names = ["../../x", "/tmp/x", "..", "x", "X", "島"]
    tasks = [{"task": "toy", "name": "../.."}]
    study = write_study(tmp_path, variants=dict.fromkeys(names), tasks=tasks, seeds=1)
    folders = [Path(run["run"]).resolve() for run in planned(study, "--out", "out")["runs"]]
    assert {folder.parents[2] for folder in folders} == {tmp_path / "out" / "runs"}
    assert len({str(folder).lower() for folder in folders}) == len(names)
