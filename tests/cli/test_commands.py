import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.support.model_server import ModelServer, Say, in_turn
from tests.support.runs import (
    NATIVE,
    PRICED,
    atoll,
    atoll_process,
    climber,
    events_of,
    returning,
    search,
    submit,
    summary_of,
)


def test_tasks_lists_the_bundled_tasks():
    assert {"bin-packing", "circle-packing"} <= set(atoll("tasks").stdout.split())


@pytest.mark.parametrize(("split", "score"), [("search", 6.553), ("test", 6.392)])
def test_eval_gives_best_fits_published_scores(split, score):
    result = summary_of("eval", "bin-packing", NATIVE, "--split", split)

    assert (result["ok"], round(result["score"], 3), result["error"]) == (True, score, None)


def test_eval_writes_artifacts_and_fails_with_the_program(task, tmp_path):
    atoll("eval", "circle-packing", NATIVE, "--out", tmp_path / "out")
    (tmp_path / "other.py").write_text(returning("1 / 0"))
    failed = summary_of("eval", task, tmp_path / "other.py", NATIVE, status=1)

    assert (tmp_path / "out/packing.svg").read_text().count("<circle") >= 26
    assert (failed["ok"], failed["score"]) == (False, None)
    assert "ZeroDivisionError" in failed["error"]


def test_a_run_without_a_model_says_what_it_is_and_spends_nothing(task, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with ModelServer(climber()) as server:
        monkeypatch.setenv("OPENAI_API_KEY", "sk-0123456789")
        monkeypatch.setenv("OPENAI_BASE_URL", server.settings("chat")["base_url"])
        result = atoll("run", task, NATIVE, "budget.commits=5")

    [run] = (tmp_path / "runs").iterdir()
    assert server.requests == []
    assert "not an LLM" in result.stdout and "--model" in result.stdout
    assert f"runs/{run.name}/best" in result.stdout
    assert "\x1b" not in result.stdout


@pytest.mark.parametrize(
    ("words", "named"),
    [
        (["budget.comits=3"], ["budget.comits", "commits"]),
        (["search.islands=many"], ["search.islands", "many"]),
        (["search.policy=tre"], ["search.policy", "tree"]),
        (["features=[speed]"], ["features.speed", "score"]),
        (["evaluator=nowhere.py"], ["evaluator", "nowhere.py"]),
        (["--model", "anthropic/x", *PRICED], ["ANTHROPIC_API_KEY"]),
        (["--model", "openai/no-such-model"], ["model.price"]),
        (["--preset", "no-analysys"], ["no-analysis"]),
    ],
)
def test_a_wrong_call_names_its_cause_and_leaves_nothing(task, tmp_path, words, named):
    result = atoll("run", task, NATIVE, *words, "--out", tmp_path / "run")

    assert result.exit_code == 2
    assert all(word in result.stderr for word in named), result.stderr
    assert not (tmp_path / "run").exists()


def test_a_starting_program_that_fails_is_reported_with_its_error(task, tmp_path):
    (task / "program.py").write_text(returning("undefined_name"))

    error = summary_of("run", task, NATIVE, "--out", tmp_path / "run", status=1)["error"]

    assert "starting program" in error and "undefined_name" in error
    assert not (tmp_path / "run").exists()


def test_out_never_overwrites_a_run_or_the_users_files(task, tmp_path):
    done = search(task, climber(), "budget.commits=1")
    (tmp_path / "mine/best").mkdir(parents=True)

    refusals = [atoll("run", task, NATIVE, "--out", out) for out in (done.run, tmp_path / "mine")]
    onto_file = atoll("run", task, NATIVE, "--out", task / "program.py")

    assert [result.exit_code for result in (*refusals, onto_file)] == [2, 2, 2]
    assert "holds another run" in refusals[0].stderr
    assert summary_of("show", done.run) == done.summary


def test_a_file_cannot_turn_the_sandbox_off_without_consent(task):
    spec = task / "task.yaml"
    spec.write_text(spec.read_text()[:-1] + ', "sandbox": {"kind": "none"}}')

    assert "--trust" in summary_of("eval", task, status=2)["error"]
    assert summary_of("eval", task, "--trust")["sandbox"] == "none"


def test_dry_run_shows_the_plan_and_needs_no_key(task, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    words = ["run", task, NATIVE, "--model", "anthropic/x", *PRICED, "budget.usd=2.5", "--dry-run"]

    plan = summary_of(*words)

    assert (plan["sandbox"], plan["max_usd"], plan["spec"]["budget"]["commits"]) == (
        "native",
        2.5,
        90,
    )
    assert "Most it can cost: $2.50" in atoll(*words).stdout
    assert not (tmp_path / "runs").exists()


def test_the_log_holds_the_whole_story(task):
    done = search(task, climber(analyses=1, reasoning="A hunch."), "budget.commits=1")

    events = events_of(done.run)
    start, commit = (event for event in events if event["type"] == "commit")
    assert [event["seq"] for event in events] == list(range(1, len(events) + 1))
    assert all({"time", "island"} <= event.keys() for event in events)
    assert (start["island"], start["id"]) == (None, 0)
    assert [commit[key] for key in ("island", "id", "parent", "ok", "score")] == [0, 1, 0, True, 2]
    text = atoll("log", done.run).stdout
    assert all(part in text for part in ("A hunch.", "print('measured')", "return 2", "idea 2"))


def test_a_terminal_gets_a_live_table_and_a_models_text_stays_text(task, tmp_path):
    hostile = "\x1b]0;owned\x07[bold red]x[/]"
    script = in_turn(submit(returning(2), hostile), Say(hostile), submit(returning(0)))
    ours, theirs = pty.openpty()
    screen, run = b"", tmp_path / "run"
    with ModelServer(script, latency=0.6) as server:
        words = [NATIVE, *server.overrides("chat"), "budget.commits=2", "search.islands=1"]
        environment = os.environ | {"TERM": "xterm", "COLUMNS": "120"}
        with atoll_process("run", task, "--out", run, *words, stdout=theirs, env=environment):
            os.close(theirs)
            with suppress(OSError), open(ours, "rb", buffering=0) as terminal:
                while chunk := terminal.read(4096):
                    screen += chunk

    assert all(part in screen.decode() for part in ("thinking", "1 of 2 commits", "left", "Winner"))
    for text in (screen.decode(), atoll("log", run).stdout, atoll("show", run).stdout):
        assert "\x1b]0" not in text and "[bold red]x[/]" in text


@pytest.mark.parametrize("command", [[], ["run"], ["log"]])
def test_help_shows_no_value_after_a_flag(command):
    shown = atoll(*command, "--help").stdout
    assert "--help" in shown
    assert "<bool>" not in shown


def test_reading_and_evaluating_load_no_model_sdk(task):
    run = search(task, climber(), "budget.commits=1").run

    for words in (["--help"], ["show", run], ["log", run], ["eval", task, NATIVE]):
        command = [sys.executable, "-X", "importtime", "-m", "atoll.agentsys.cli", *words]
        report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        imported = {line.rpartition("|")[2].strip() for line in report.splitlines()}
        assert "typer" in imported
        assert not imported & {"agents", "openai", "anthropic", "aiohttp", "docker"}


def test_a_reader_that_goes_away_does_not_stop_the_search(task, tmp_path):
    words = ["run", task, NATIVE, "budget.commits=20", "--out", tmp_path / "run"]
    with atoll_process(*words, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        complaints = process.stderr.read()
        assert (process.wait(), complaints) == (0, "")

    assert summary_of("show", tmp_path / "run")["commits"] == 20


def test_a_word_too_long_for_a_file_name_gets_a_message(task):
    assert atoll("show", "é" * 300).exit_code == 2
    assert atoll("eval", task, f"params.x={'é' * 300}", NATIVE).exit_code == 0


@pytest.mark.parametrize("closing", ["<&-", ">&-", "<&- >&- 2>&-"])
def test_closed_standard_streams_do_not_stop_the_search(task, tmp_path, closing):
    words = ["run", task, NATIVE, "budget.commits=2", "--out", tmp_path / "run"]
    command = [sys.executable, "-m", "atoll.agentsys.cli", *words]

    assert subprocess.run(["sh", "-c", f'"$@" {closing}', "sh", *command]).returncode == 0


def test_what_the_outputs_encoding_lacks_is_spelt_out(task):
    run = search(task, in_turn(submit(returning(2), "café ☕")), "budget.commits=1").run
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}  # a pipe's, on Windows

    for command in ("show", "log", "audit"):
        with atoll_process(command, run, env=environment, encoding="cp1252") as process:
            assert "café \\u2615" in process.stdout.read()
            assert process.wait() == 0


@pytest.mark.parametrize("beside", ["plain.csv", "été.csv"])
def test_a_name_that_the_locale_cannot_spell_gets_the_remedy(task, beside):
    (task / beside).touch()
    result = {"score": 1, "artifacts": {"日本.csv": ""}}
    (task / "evaluate.py").write_text(f"def evaluate(candidate, split):\n    return {result!a}\n")
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0"}

    with atoll_process("eval", task, NATIVE, "--out", task, env=environment) as process:
        assert "Set PYTHONUTF8=1" in process.stdout.read()
        assert process.wait() == 2


def test_a_tilde_that_the_shell_left_is_the_home_folder(task, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    atoll("run", task, NATIVE, "budget.commits=1", "--out=~/run")
    for command in ("export", "report", "compare"):
        atoll(command, "home/run", f"--out=~/{command}")

    assert {"run", "export", "report", "compare"} <= set(os.listdir("home"))
    assert not os.path.exists("~")


def test_a_deleted_current_folder_is_named(task, tmp_path, monkeypatch):
    (tmp_path / "gone").mkdir()
    monkeypatch.chdir(tmp_path / "gone")
    (tmp_path / "gone").rmdir()

    assert "current folder" in summary_of("eval", task, NATIVE, status=2)["error"]
