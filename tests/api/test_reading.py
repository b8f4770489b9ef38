import csv
import json
import sqlite3
from contextlib import closing
from itertools import count
from shutil import copytree, rmtree

import pytest

import atoll as api
from atoll.tasks.spec import SpecError
from benchmarks.big_run import make_run
from tests.support.model_server import ModelServer, Say
from tests.support.runs import (
    NATIVE,
    PRICED,
    analyses_since_commit,
    atoll,
    atoll_process,
    climber,
    events_of,
    returning,
    search,
    submit,
    summary_of,
    wait_for,
)
from tests.support.tasks import write_task

SCRIPT = 'print("Größe", 6 * 7)\nprint("x" * 20000)'
FORMULA = '=HYPERLINK("page")'


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Six commits on two islands, each after one analysis. The second program fails."""
    serials = count(2)

    def script(seen):
        if not analyses_since_commit(seen):
            return Say(calls=[("run_analysis", {"code": SCRIPT})])
        serial = next(serials)
        return submit(returning("1 / 0" if serial == 3 else serial), f"{FORMULA} {serial}")

    task = write_task(tmp_path_factory.mktemp("reading") / "task")
    return search(task, script, "search.islands=2", "budget.commits=6", *PRICED).run


def logged(run, *filters):
    return list(map(json.loads, atoll("log", run, "--jsonl", *filters).stdout.splitlines()))


def test_filters_combine_and_repeat(run):
    everything = events_of(run)

    def where(test):
        return [event for event in everything if test(event)]

    assert logged(run, "--island", 1) == where(lambda e: e["island"] == 1)
    assert logged(run, "--type", "Commit,bill", "--type", "stop") == where(
        lambda e: e["type"] in ("commit", "bill", "stop")
    )
    assert logged(run, "--island", 0, "--type", "commit") == where(
        lambda e: (e["island"], e["type"]) == (0, "commit")
    )
    assert logged(run, "--seq", 9, "--seq", 4) == [everything[3], everything[8]]
    assert [e["type"] for e in logged(run, "--text", 'PRINT("größe"')] == ["reply"] * 6
    assert [e["type"] for e in logged(run, "--text", "größe 42")] == ["tool_result"] * 6
    assert logged(run, "--text", "previous") == []


def test_a_commit_selects_the_turn_that_made_it(run):
    turn = logged(run, "--commit", 4)
    assert (turn[0]["type"], turn[-1]["type"]) == ("decision", "turn_end")
    assert [e["id"] for e in turn if e["type"] == "commit"] == [4]
    island = logged(run, "--island", turn[0]["island"])
    assert turn == [e for e in island if turn[0]["seq"] <= e["seq"] <= turn[-1]["seq"]]
    assert [e["id"] for e in logged(run, "--commit", 0)] == [0]


def test_bookkeeping_shows_as_text_once_it_is_asked_for(run):
    assert "worst_usd" not in atoll("log", run).stdout
    assert atoll("log", run, "--type", "request").stdout.count("worst_usd") == 12


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--type", "comit"], "Did you mean commit"),
        (["--island", 2], "from 0 to 1"),
        (["--commit", 7], "from 0 to 6"),
        (["--commit", -1], "from 0 to 6"),
        (["--seq", 10**30], "no event"),
    ],
)
def test_a_filter_that_cannot_match_says_why(run, words, message):
    result = atoll("log", run, *words)
    assert result.exit_code == 2
    assert message in result.stderr


def test_a_live_run_is_followed_to_its_stop_and_show_keeps_up(task, tmp_path):
    run, gate = tmp_path / "run", tmp_path / "go"
    climb = climber()

    def script(seen):
        if len(server.requests) > 2:
            wait_for(gate.exists)
        return climb(seen)

    words = ["search.islands=1", "search.policy=linear", "budget.commits=4", *PRICED, NATIVE]
    with (
        ModelServer(script) as server,
        atoll_process("run", task, "--out", run, *words, *server.overrides("chat")),
    ):
        wait_for(lambda: len(server.requests) == 3)
        wait_for(lambda: summary_of("show", run)["commits"] == 2)
        assert summary_of("show", run)["stop_reason"] is None
        with atoll_process("log", run, "--follow", "--jsonl") as follower:
            first = follower.stdout.readline()
            gate.touch()
            followed = [first, *follower.stdout]
            assert follower.wait() == 0
    assert list(map(json.loads, followed)) == events_of(run)


@pytest.mark.parametrize("harm", ["DELETE FROM summary", "UPDATE summary SET data = '[]'"])
def test_the_kept_summary_is_what_the_events_add_up_to(run, tmp_path, harm):
    copy = copytree(run, tmp_path / "copy")
    kept = summary_of("show", copy)
    with closing(sqlite3.connect(copy / "journal.sqlite")) as database, database:
        assert database.execute(harm).rowcount == 1
    assert summary_of("show", copy) == kept
    assert [point["score"] for point in kept["progress"]][:: len(kept["progress"]) - 1] == [1, 7]


@pytest.mark.parametrize(
    "harm",
    [
        "DELETE FROM events WHERE type = 'analysis'",
        "DELETE FROM events WHERE type = 'decision'",
        "UPDATE events SET data = json_set(data, '$.message.calls', json('[]')) WHERE type='reply'",
    ],
)
def test_a_damaged_run_is_not_exported_but_its_log_can_be_read(run, tmp_path, harm):
    copy = copytree(run, tmp_path / "copy")
    with closing(sqlite3.connect(copy / "journal.sqlite")) as database, database:
        database.execute(harm)
    result = atoll("export", copy, "-o", tmp_path / "tables")
    assert result.exit_code == 2
    assert "is damaged" in result.stderr
    assert "commit" in [event["type"] for event in logged(copy, "--commit", 4)]


def test_frames_end_at_the_same_event_though_the_run_goes_on(run, tmp_path):
    copy = copytree(run, tmp_path / "copy")
    with closing(sqlite3.connect(copy / "journal.sqlite")) as database, database:
        database.execute(
            "DELETE FROM events WHERE seq >= ?", [events_of(run, "analysis")[3]["seq"]]
        )
    opened = api.open(copy)
    assert len(opened.commits) < 7
    copytree(run, copy, dirs_exist_ok=True)

    assert (len(opened.analyses), len(api.open(copy).analyses)) == (3, 6)


def test_frames_never_come_from_two_runs(run, tmp_path):
    copy = copytree(run, tmp_path / "copy")
    opened = api.open(copy)
    assert len(opened.commits) == 7
    rmtree(copy)
    make_run(copy, 3)

    with pytest.raises(SpecError, match="was replaced"):
        len(opened.analyses)


def test_the_frames_agree_with_the_summary_and_with_each_other(run):
    opened = api.open(run)
    summary, commits, requests = opened.summary, opened.commits, opened.requests
    assert list(commits.index) == list(range(7))
    assert sorted(commits.score.dropna()) == [1, 2, 4, 5, 6, 7]
    assert commits[commits.winner].metric_score.item() == opened.score == 7
    assert "ZeroDivisionError" in commits[~commits.ok].error.item()
    assert opened.files(commits.score.idxmax()) == {"program.py": returning(7).encode()}

    assert len(requests) == summary["requests"] == 12
    assert requests.usd.sum() == pytest.approx(summary["usd"])
    assert requests.cached_input.sum() == summary["tokens"]["cached_input"]
    assert list(requests.groupby("turn").usd.sum()) == pytest.approx(list(opened.decisions.usd))
    made = commits.iloc[1:].join(opened.decisions.add_prefix("turn_"), on="turn")
    assert (made.parent == made.turn_start).all() and (made.island == made.turn_island).all()

    assert list(opened.analyses.code) == [SCRIPT] * 6
    assert all(f"Größe 42\n{'x' * 20000}" in output for output in opened.analyses.output)


def test_a_run_without_commits_has_empty_frames_with_their_columns(task):
    opened = api.open(search(task, climber(), "budget.commits=0").run)
    assert opened.requests.usd.sum() == len(opened.analyses.code) == len(opened.decisions) == 0


def test_exports_hold_the_frames_and_no_formula(run, tmp_path):
    assert atoll("export", run, "-o", tmp_path).exit_code == 0
    api.open(run).export(tmp_path, "jsonl")
    for name in ("commits", "analyses", "requests", "decisions"):
        with (tmp_path / f"{name}.csv").open(newline="", encoding="utf-8") as file:
            sheet = list(csv.DictReader(file))
        lines = list(map(json.loads, (tmp_path / f"{name}.jsonl").read_text().splitlines()))
        assert len(sheet) == len(lines) == len(getattr(api.open(run), name))
        assert list(sheet[0]) == list(lines[0])
        if name == "commits":
            assert lines[1]["message"].startswith(FORMULA)
            assert sheet[1]["message"] == f"'{lines[1]['message']}"
