"""`atoll verify` and `atoll replay`."""

import json

import pytest

from tests.audit.journals import copied, execute, forge
from tests.support.model_server import ModelServer, Say, in_turn
from tests.support.runs import (
    NATIVE,
    atoll,
    climber,
    events_of,
    returning,
    search,
    submit,
    summary_of,
)
from tests.support.sandboxes import sandbox_overrides
from tests.support.tasks import write_task

SEEDED = """
    def evaluate(candidate, split, context):
        return {"score": candidate.call("f", 1) + context.seed % 1000 / 1000 + len(split)}
"""
NOISY = """
    import random

    def evaluate(candidate, split):
        return {"score": candidate.call("f", 1) + random.SystemRandom().gauss(0, 0.01)}
"""
ROUND_ROBIN = """
from pathlib import Path
from atoll.islands.policies.baselines import RoundRobin
Path(__file__).with_name("loaded").touch()
class Mine(RoundRobin): pass
"""


@pytest.fixture(autouse=True)
def no_remembered_consent(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """Three islands under the tree policy. Its model's server and its task's folder are gone."""
    folder = tmp_path_factory.mktemp("recorded")
    task = write_task(folder / "task", SEEDED, splits=["search", "test"])
    settings = ["search.islands=3", "search.policy=tree", "search.migration.interval=1"]
    run = search(task, climber(1), *settings, "budget.commits=8").run
    task.rename(folder / "moved")
    return run


@pytest.fixture
def run(recorded, tmp_path):
    return copied(recorded, tmp_path)


def contents_of(run):
    return {path: path.read_bytes() for path in run.rglob("*") if path.is_file()}


def test_the_winner_scores_the_same_in_a_fresh_sandbox(run, kind):
    before, best = contents_of(run), summary_of("show", run)["best"]

    result = summary_of("verify", run, *sandbox_overrides(kind))

    assert (result["ok"], result["commit"], result["sandbox"]) == (True, best["id"], kind)
    fresh = {one["split"]: one["fresh"] for one in result["splits"]}
    assert fresh == {split: one["score"] for split, one in best["splits"].items()}
    assert contents_of(run) == before


def test_verify_catches_a_forged_score_and_a_swapped_program(run):
    forge(run, "winner", 0, "best.test.score", 1234.5)
    (run / "best/program.py").write_text(returning(0))

    result = atoll("verify", run)

    assert result.exit_code == 1
    assert result.stdout.count("DIFFERENT") == 1 and "1234.5" in result.stdout
    assert "best/ does not hold the winner's program.py" in result.stdout


def test_concurrent_islands_replay_clean_and_the_run_is_untouched(run):
    before = contents_of(run)

    result = summary_of("replay", run)

    assert (result["divergence"], result["noisy_scores"], result["unrepeatable"]) == (None, 0, [])
    assert result["decisions"] == len(events_of(run, "decision"))
    assert result["tool_results"] == len(events_of(run, "tool_result"))
    assert result["scores"] == 9 + 4
    assert contents_of(run) == before


@pytest.mark.parametrize(
    ("kind", "index", "field", "value", "what"),
    [
        ("tool_result", 0, "message.text", "imagined", "tool_result"),
        ("commit", 1, "score", 1234.5, "score"),
        ("decision", 1, "assignment.instruction", "imagined", "decision"),
        ("commit", 1, "message", "imagined", "commit"),
    ],
)
def test_the_first_divergence_comes_with_both_values(run, kind, index, field, value, what):
    seq = forge(run, kind, index, field, value)

    found = summary_of("replay", run, status=1)["divergence"]

    assert (found["seq"], found["what"]) == (seq, what)
    assert str(value) in str(found["recorded"]) and str(value) not in str(found["replayed"])


def test_replay_goes_on_past_a_divergence_when_told(run):
    seq = forge(run, "tool_result", -1, "message.text", "\x1b[2Jimagined")

    stopped = atoll("replay", run, "--after", seq - 8)

    assert f"First divergence at event {seq}" in stopped.stdout and "\x1b" not in stopped.stdout
    assert "No divergence" in atoll("replay", run, "--after", seq).stdout


def test_a_run_that_was_compacted_killed_and_rescored_replays_clean(task):
    script = climber(1, "print('measured ' * 2000)")
    run = task.parent / "run"
    with ModelServer(script, context_tokens=8000) as server:
        settings = [NATIVE, "search.islands=2", "model.context_tokens=32000", "budget.commits=7"]
        summary_of("run", task, "--out", run, *server.overrides("chat"), *settings)
        execute(run, "DELETE FROM events WHERE seq > ?", events_of(run, "reply")[-1]["seq"])
        execute(run, "DELETE FROM summary")
        atoll("say", run, "Think bigger.")
        summary_of("resume", run)
        evaluator = task / "evaluate.py"
        evaluator.write_text(evaluator.read_text().replace(": candidate", ": 2 * candidate"))
        summary_of("resume", run, "--rescore", "budget.commits=8")
    assert server.overflows and events_of(run, "compaction")

    result = summary_of("replay", run)

    assert result["tool_results"] == len(events_of(run, "tool_result"))


@pytest.mark.parametrize("mode", ["agent", "one-shot"])
def test_an_offline_run_replays_clean(tmp_path, mode):
    task, run = write_task(tmp_path / "task", program=returning("2.5 * x")), tmp_path / "run"
    summary_of("run", task, "--out", run, NATIVE, "budget.commits=6", f"search.mode={mode}")

    assert summary_of("replay", run)["scores"] >= 6
    assert summary_of("audit", run)["story"]["steps"]


def test_noise_and_timings_are_no_divergence_but_a_forged_score_is(tmp_path):
    task = write_task(
        tmp_path / "task", NOISY, objective={"metric": "score", "goal": "maximize", "repeats": 3}
    )
    timing = Say(calls=[("run_analysis", {"code": "import time\nprint('at', time.time_ns())"})])
    run = search(task, in_turn(timing, submit(returning(2))), "budget.commits=1").run

    result = summary_of("replay", run)

    assert result["noisy_scores"] == result["scores"] == 4
    assert result["unrepeatable"] == [events_of(run, "analysis")[0]["seq"]]
    forge(run, "winner", 0, "best.search.score", 3.0)
    assert summary_of("verify", run, status=1)["splits"][0]["outcome"] == "different"
    seq = forge(run, "tool_result", 0, "message.text", "other words")
    assert summary_of("replay", run, status=1)["divergence"]["seq"] == seq


def test_the_judges_verdicts_come_from_the_journal(tmp_path):
    evaluator = """
        def evaluate(candidate, split, context):
            return {"score": float(context.ask_model(f"Rate {candidate.call('f', 1)}"))}
    """
    agent = climber()

    def script(seen):
        return agent(seen) if seen.tools else Say(f"{seen.messages[0].text.split()[1]}.5")

    run = search(write_task(tmp_path / "task", evaluator), script, "budget.commits=1").run

    assert summary_of("verify", run)["recorded_verdicts"] == 1
    assert summary_of("replay", run)["ok"]
    assert "judging" in atoll("audit", run).stdout


@pytest.mark.parametrize("command", ["verify", "replay"])
@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("sandbox.kind", "none"),
        ("sandbox.network", True),
        ("sandbox.env", ["PLANTED_KEY"]),
        ("sandbox.python", "<OWN>"),
        ("sandbox.tools", ["<OWN>"]),
        ("sandbox.dockerfile", "evaluate.py"),
        ("data.own", {"path": "<OWN>"}),
    ],
)
def test_the_journal_alone_opens_nothing(run, tmp_path, command, key, value):
    value = json.loads(json.dumps(value).replace("<OWN>", str(tmp_path / "own")))
    forge(run, "prepared", 0, f"task.spec.{key}", value)

    result = atoll(command, run)

    assert result.exit_code == 2 and key in result.stderr and "--trust" in result.stderr


def test_the_user_can_consent_or_name_another_sandbox(run):
    forge(run, "prepared", 0, "task.spec.sandbox.kind", "none")

    assert summary_of("verify", run, NATIVE)["sandbox"] == "native"
    assert summary_of("verify", run, "--trust")["sandbox"] == "none"
    assert "only sandbox settings" in atoll("verify", run, "budget.commits=1").stderr


def test_a_policy_by_path_is_loaded_only_with_consent(task, tmp_path):
    (tmp_path / "mine.py").write_text(ROUND_ROBIN)
    policy = f"search.policy={tmp_path / 'mine.py'}:Mine"
    run = search(task, climber(), policy, "budget.commits=1").run
    (tmp_path / "loaded").unlink()

    refused = atoll("replay", run)

    assert refused.exit_code == 2 and "search.policy" in refused.stderr
    assert summary_of("verify", run)["ok"] and not (tmp_path / "loaded").exists()
    assert summary_of("replay", run, "--trust")["ok"] and (tmp_path / "loaded").exists()


@pytest.mark.parametrize("command", ["verify", "replay"])
def test_a_journals_files_are_checked_before_they_are_used(run, tmp_path, command):
    digest = events_of(run, "commit")[0]["files"]["program.py"]
    execute(run, "UPDATE contents SET content = ? WHERE hash = ?", b"swapped", digest)
    swapped = atoll(command, run)
    forge(run, "prepared", 0, "task.program", {str(tmp_path / "planted"): digest})
    escaping = atoll(command, run)

    assert "does not match its hash" in swapped.stderr
    assert "names a file" in escaping.stderr and not (tmp_path / "planted").exists()
