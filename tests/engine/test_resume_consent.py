"""A run's journal opens nothing past the sandbox, unless the run is the user's own."""

import json
import os
import pty
import pwd
import shutil

import pytest

import atoll as api
from tests.audit.journals import copied, forge
from tests.support.model_server import ModelServer
from tests.support.runs import (
    NATIVE,
    PRICED,
    atoll,
    atoll_process,
    climber,
    events_of,
    search,
    summary_of,
)
from tests.support.tasks import EVALUATOR, write_task

NO_COMMITS = "budget.commits=0"
ENDPOINT = {"name": "openai/x", "base_url": "http://127.0.0.1:1", "api_key_env": "PLANTED_KEY"}


@pytest.fixture
def change_machines(tmp_path_factory, monkeypatch):
    return lambda: monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))


@pytest.fixture(scope="module")
def harmless(tmp_path_factory):
    task = write_task(tmp_path_factory.mktemp("harmless") / "task")
    return search(task, climber(), "budget.commits=1").run


@pytest.fixture
def run(harmless, tmp_path):
    return copied(harmless, tmp_path)


def started(task, *settings):
    run = task.parent / "run"
    summary_of("run", task, "--out", run, NATIVE, NO_COMMITS, *settings)
    return run


def refusal(*words):
    result = atoll("resume", *words)
    assert result.exit_code == 2, result.output
    return result.stderr


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("sandbox.kind", "none"),
        ("sandbox.network", True),
        ("sandbox.env", ["PLANTED_KEY"]),
        ("sandbox.python", "<OWN>"),
        ("sandbox.tools", ["<OWN>"]),
        ("sandbox.dockerfile", "evaluate.py"),
        ("search.policy", "<OWN>.py:Mine"),
        ("budget.usd", 500),
        ("model", ENDPOINT),
        ("judge", ENDPOINT),
        ("data.own", {"path": "<OWN>"}),
    ],
)
def test_a_setting_that_the_user_did_not_give_needs_consent(run, tmp_path, key, value):
    (tmp_path / "own.py").write_text("open(__file__ + '.loaded', 'w')")
    value = json.loads(json.dumps(value).replace("<OWN>", str(tmp_path / "own")))
    forge(run, "prepared", 0, f"task.spec.{key}", value)
    before = (run / "journal.sqlite").read_bytes()

    message = refusal(run)

    assert key in message and "--trust" in message
    assert (run / "journal.sqlite").read_bytes() == before
    assert not (tmp_path / "own.py.loaded").exists()


def test_the_first_spec_counts_too_since_rescoring_goes_back_to_it(run, tmp_path):
    forge(run, "start", 0, "task.spec.search.policy", f"{tmp_path}/own.py:Mine")
    assert "search.policy" in refusal(run)


def test_ones_own_run_resumes_after_a_move_and_after_overrides(task, tmp_path):
    moved = shutil.move(started(task, "sandbox.kind=none", "budget.usd=50"), tmp_path / "moved")

    assert summary_of("resume", moved, "sandbox.env=[HOME]")["sandbox"] == "none"
    assert summary_of("resume", moved)["sandbox"] == "none"


def test_a_key_is_added_only_to_an_endpoint_that_the_user_names(task, monkeypatch):
    monkeypatch.setenv("OWN_KEY", "secret")
    with ModelServer(climber()) as server:
        run = started(task, *server.overrides("chat"), *PRICED, "model.api_key_env=null")
        words = ["model.api_key_env=OWN_KEY", "budget.commits=1"]
        assert "is sent the value of OWN_KEY" in refusal(run, *words)
        assert not server.requests
        assert summary_of("resume", run, *words, *server.overrides("chat"), *PRICED)["commits"]


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"base_url": ENDPOINT["base_url"], "api_key_env": "PLANTED_KEY"}, "model.base_url"),
        ({"api_key_env": "PLANTED_KEY"}, "model.api_key_env"),
        ({"price": {"input": 0, "output": 0}}, "model.price"),
    ],
)
def test_what_a_task_set_for_offline_needs_consent_once_an_llm_is_named(tmp_path, settings, named):
    run = started(write_task(tmp_path / "task", model=settings), "budget.usd=50")
    summary_of("resume", run)

    message = refusal(run, "--model", "openai/x")

    assert named in message and "budget.usd" not in message


def test_ones_own_endpoint_can_serve_another_model(task, monkeypatch):
    monkeypatch.setenv("OWN_KEY", "secret")
    with ModelServer(climber()) as server:
        run = started(task, *server.overrides("chat"), *PRICED, "model.api_key_env=OWN_KEY")
        words = ["--model", "openai/other", *PRICED, "budget.commits=1"]
        assert summary_of("resume", run, *words)["commits"] == 1


def test_a_user_without_a_home_can_run_and_is_asked_each_time(task, tmp_path, monkeypatch):
    monkeypatch.delenv("XDG_STATE_HOME")
    monkeypatch.delenv("HOME", raising=False)
    monkeypatch.setattr(pwd, "getpwuid", {}.__getitem__)
    run = started(task, "budget.usd=50")

    summary_of("resume", run, "--trust")

    assert "budget.usd" in refusal(run)
    assert atoll("report", run, "-o", tmp_path / "report.html").exit_code == 0


def test_a_strangers_run_needs_trust_once_or_other_settings(task, change_machines):
    run = started(task, "sandbox.kind=none", "budget.usd=50")
    change_machines()
    message = refusal(run, NATIVE)
    assert "budget.usd" in message and "sandbox.kind" not in message
    assert summary_of("resume", run, "--trust")["sandbox"] == "none"
    assert summary_of("resume", run)["sandbox"] == "none"

    change_machines()
    assert summary_of("resume", run, NATIVE, "budget.usd=20")["sandbox"] == "native"
    assert summary_of("resume", run)["sandbox"] == "native"


def test_a_strangers_run_that_stays_in_the_sandbox_asks_nothing(run, change_machines):
    change_machines()
    assert summary_of("resume", run)["commits"] == 1


def test_python_asks_alike(task, tmp_path, change_machines):
    settings = {"sandbox": {"kind": "native"}, "budget": {"commits": 0, "usd": 50}}
    run = api.run(task, out=tmp_path / "run", quiet=True, **settings)
    assert api.resume(run, quiet=True).summary["stop_reason"] == "commits"

    change_machines()
    with pytest.raises(api.SpecError, match=r"(?s)budget\.usd.*trust=True"):
        api.resume(run, quiet=True)
    assert api.resume(run, trust=True, quiet=True).summary["stop_reason"] == "commits"


@pytest.mark.parametrize(("answer", "status"), [(b"y\n", 0), (b"n\n", 2)])
def test_a_terminal_is_asked(task, change_machines, answer, status):
    run = started(task, "budget.usd=50")
    change_machines()
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    with atoll_process("resume", run, "--json", stdin=terminal, stderr=terminal) as process:
        assert json.loads(process.stdout.read())
        assert process.wait() == status
    os.close(terminal)
    with open(keyboard, "rb", buffering=0) as screen:
        assert b"budget.usd: 50.0 allows" in screen.read(4096)


def test_rescoring_reads_only_folders_that_the_user_named(task, tmp_path, change_machines):
    run, other = started(task), write_task(tmp_path / "other")
    (other / "diary.txt").write_text("mine")
    forge(run, "start", 0, "task.source", str(other / "task.yaml"))
    (task / "evaluate.py").write_text(f"{EVALUATOR}\n# changed\n")
    change_machines()
    summary_of("resume", run)

    assert f'"{task}" is copied into the run' in refusal(run, "--rescore")
    summary_of("resume", run, "--rescore", "--trust")
    (task / "evaluate.py").write_text(f"{EVALUATOR}\n# changed again\n")
    summary_of("resume", run, "--rescore")
    assert "diary.txt" not in atoll("log", run, "--jsonl").stdout


def test_bills_below_zero_do_not_lift_the_cap(run, change_machines):
    forge(run, "bill", 0, "usd", -1000)
    change_machines()
    assert "less than nothing" in refusal(run)


def test_a_file_name_in_the_journal_cannot_leave_the_run(run, tmp_path):
    digest = events_of(run, "commit")[0]["files"]["program.py"]
    forge(run, "commit", 1, "files", {"../../planted": digest})
    assert "names a file" in refusal(run)
    assert not (tmp_path / "planted").exists()


@pytest.mark.parametrize(("link", "target"), [(".draft", "program.py"), (".best.draft", ".")])
def test_nothing_is_written_through_a_link_in_the_run(run, tmp_path, link, target):
    (own := tmp_path / "own").mkdir()
    (own / "program.py").write_text("mine")
    (run / link).symlink_to(own / target)
    atoll("resume", run)
    assert (own / "program.py").read_text() == "mine"
