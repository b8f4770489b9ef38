import gc
import sqlite3
import tempfile
import tracemalloc
from contextlib import closing, suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from atoll import open as open_run
from atoll.agentsys.audit import audit
from atoll.agentsys.journal import store
from atoll.agentsys.journal.events import Edited, Noted, Prompted
from atoll.agentsys.journal.state import State
from atoll.agentsys.journal.store import Journal
from atoll.agentsys.journal.summary import keep_summary, summarise
from atoll.agentsys.models.interface import Prompt
from atoll.agentsys.viewer.reader import Reader
from atoll.tasks.results import Analysis
from benchmarks import big_run
from benchmarks.big_run import make_run
from tests.audit.journals import copied, execute, forge
from tests.support.runs import NATIVE, atoll, climber, events_of, search, summary_of

any_text = st.text(st.characters(categories=["L", "N", "C", "Z", "S"]))


@given(st.lists(st.tuples(any_text, st.none() | st.integers(0, 99), st.booleans()), max_size=25))
def test_every_conversation_reads_back_as_written_whatever_was_forked_or_undone(steps):
    expected = {}
    with tempfile.TemporaryDirectory() as folder:
        with Journal(Path(folder), "rwc") as journal:
            journal.go_live(durable=False)
            journal.append(Noted(text="first"), 0)
            for text, pick, undone in steps:
                known = list(expected)
                previous = known[pick % len(known)] if known and pick is not None else None
                event = Prompted(previous=previous, message=Prompt(text), purpose="hint")
                with suppress(ZeroDivisionError), journal.transaction():
                    seq = journal.append(event, 0).seq
                    if undone:
                        raise ZeroDivisionError
                    expected[seq] = [*expected.get(previous, []), text]
        with Journal(Path(folder)) as journal:
            read = {s: [e.event.message.text for e in journal.conversation(s)] for s in expected}
            assert read == expected
            assert [entry.seq for entry in journal.entries()] == list(range(1, len(expected) + 2))


@given(st.dictionaries(st.text(min_size=1), st.sampled_from([b"", b"same"]) | st.binary()))
def test_files_read_back_as_kept(files):
    with tempfile.TemporaryDirectory() as folder, Journal(Path(folder), "rwc") as journal:
        assert journal.files(journal.keep(files)) == files


paths = st.sampled_from(["0", "1", "new", "half a pair \udc80"])
changes = st.dictionaries(paths, st.sampled_from([None, "one", "other"]), max_size=2)


@given(st.lists(st.tuples(changes, st.integers(0, 99), st.booleans()), max_size=25))
def test_every_workspace_reads_back_whole_whatever_was_forked_or_undone(steps):
    expected = {1: {str(number): "first" for number in range(10)}}
    with tempfile.TemporaryDirectory() as folder:
        with Journal(Path(folder), "rwc") as journal:
            journal.go_live(durable=False)
            journal.append(Edited(files=expected[1]), 0)
            for change, pick, undone in steps:
                base = pick % len(expected) + 1
                files = {path: d for path, d in sorted((expected[base] | change).items()) if d}
                with suppress(ZeroDivisionError), journal.transaction():
                    seq = journal.append(Edited(files=files, base=base), 0).seq
                    if undone:
                        raise ZeroDivisionError
                    expected[seq] = files
        for order in (list, reversed):
            with Journal(Path(folder)) as journal:
                for seq in order(expected):
                    read = journal.event(seq, Edited).files
                    assert list(read.items()) == list(expected[seq].items())


@pytest.fixture
def one_island(monkeypatch):
    """With no race between islands, a scripted run is the same each time."""
    monkeypatch.setattr(big_run, "SETTINGS", [*big_run.SETTINGS, "search.islands=1"])


def test_memory_holds_no_past_feedback_or_files(tmp_path, monkeypatch, one_island):
    monkeypatch.setattr(store, "RECENT", 16)
    held = {}

    def weigh(_, entry):
        number = entry.event.id if entry.event.type == "commit" else None
        if number == 2:
            tracemalloc.start()
        elif number in (50, 300):
            gc.collect()
            held[number] = tracemalloc.get_traced_memory()[0]

    try:
        make_run(tmp_path / "run", 300, files=20, feedback_length=5000, observer=weigh)
    finally:
        tracemalloc.stop()

    # A commit keeps about 800 bytes. The rest is room for the conversation of the moment.
    assert (held[300] - held[50]) / 250 < 1400


def test_a_run_that_remembers_nothing_says_the_same_to_its_agents(
    tmp_path, monkeypatch, one_island
):
    def told(name):
        run = make_run(tmp_path / name, 60, files=20, feedback_length=100)
        assert {"fork", "new"} <= {e["assignment"]["move"] for e in events_of(run, "decision")}
        events = events_of(run, "prompt", "tool_result", "commit")
        return [(event["message"], event.get("files")) for event in events]

    remembering = told("remembering")
    monkeypatch.setattr(store, "RECENT", 0)

    assert told("forgetting") == remembering


@pytest.fixture(scope="module")
def folder_run(tmp_path_factory):
    return make_run(tmp_path_factory.mktemp("folder") / "run", 30, files=300)


def test_the_journal_grows_with_what_changed_and_gives_every_file_back(folder_run):
    with closing(sqlite3.connect(folder_run / "journal.sqlite")) as database:
        query = "SELECT length(data) FROM events WHERE type IN ('workspace', 'commit') ORDER BY seq"
        start, *later = (size for (size,) in database.execute(query))

    assert sum(later) / len(later) < start / 10
    for commit in events_of(folder_run, "commit")[1::7]:
        files = open_run(folder_run).files(commit["id"])
        assert len(files) == 300 and files.keys() == commit["files"].keys()
        assert commit["message"].split()[-1] in files["program.py"].decode()


@pytest.mark.parametrize("previous", ["seq", "seq + 1", "2", "-1", "'text'"])
def test_files_that_follow_from_nothing_are_damage(folder_run, tmp_path, previous):
    run = copied(folder_run, tmp_path)
    execute(run, f"UPDATE events SET previous = {previous} WHERE type = 'commit'")

    result = atoll("log", run, "--type", "commit")

    assert result.exit_code == 2 and "damaged" in result.stderr


def test_a_killed_run_shows_what_all_of_its_events_add_up_to(folder_run, tmp_path):
    run = copied(folder_run, tmp_path)
    for kind in ("turn_end", "commit", "tool_result", "request", "decision"):
        execute(run, "DELETE FROM events WHERE seq > ?", events_of(run, kind)[-2]["seq"])
        with Journal(run) as journal:
            state = State.read(journal)
            for bill in state.spending.lost():
                state.spending.settle(bill)
            whole = summarise(state, run)

        assert summary_of("show", run) == whole

    execute(run, "DELETE FROM events WHERE type = 'prompt'")
    assert "damaged" in atoll("show", run).stderr


def test_a_run_that_was_killed_while_it_waited_is_shown_from_its_summary(folder_run, tmp_path):
    run = copied(folder_run, tmp_path)
    execute(run, "DELETE FROM events WHERE seq > ?", events_of(run, "request")[-9]["seq"])
    folded = summary_of("show", run)
    with Journal(run, "rw") as journal:
        keep_summary(State.read(journal), journal)
    execute(run, "UPDATE events SET data = 'never read' WHERE type = 'bill'")

    assert summary_of("show", run) == folded
    assert folded["stop_reason"] == "killed" and folded["assumed_usd"] > 0


def test_an_event_cannot_hide_under_another_type(folder_run, tmp_path):
    run = copied(folder_run, tmp_path)
    execute(run, "UPDATE events SET type = 'note' WHERE type = 'sandbox'")

    result = atoll("audit", run)

    assert result.exit_code == 2 and "damaged" in result.stderr


@pytest.mark.parametrize("reader", [audit, lambda run: Reader(run).document("commits")])
def test_readers_hold_no_past_conversation(tmp_path, monkeypatch, one_island, reader):
    monkeypatch.setattr(store, "RECENT", 16)
    monkeypatch.setattr(store, "PAGE", 50)
    monkeypatch.setattr(big_run.PaperLab, "analyse", analyse_at_length)
    run = make_run(tmp_path / "run", 300, feedback_length=5000)
    # A run whose winner came early has a short story, and the rest is not needed.
    forge(run, "winner", 0, "commit", 1)
    reader(run)

    tracemalloc.start()
    try:
        reader(run)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()

    assert peak < 300 * 7000


async def analyse_at_length(_, code, workspace):
    return Analysis(True, "slope " + "rising " * 1000, workspace, 0.01)


def test_show_folds_the_journal_to_what_the_live_run_held(task, tmp_path):
    live = summary_of("run", task, NATIVE, "budget.commits=60", "--out", tmp_path / "run")

    assert summary_of("show", tmp_path / "run") == live


def test_the_journal_grows_linearly_with_the_conversation(task):
    def size(commits):
        words = [f"budget.commits={commits}", "model.context_tokens=1000000"]
        return (search(task, climber(), *words).run / "journal.sqlite").stat().st_size

    assert size(120) < 4 * size(30)


@pytest.mark.parametrize("command", ["show", "log", "resume"])
def test_a_missing_damaged_or_newer_run_gets_a_clear_message(task, tmp_path, command):
    run = search(task, climber(), "budget.commits=2").run
    journal = run / "journal.sqlite"
    whole = journal.read_bytes()

    def complaint(folder=run):
        result = atoll(command, folder)
        assert result.exit_code == 2
        return result.stderr

    assert "is not a run: it has no journal" in complaint(tmp_path)
    assert "there is no such folder" in complaint(tmp_path / "typo")
    with closing(sqlite3.connect(journal)) as database:
        database.execute("PRAGMA user_version = 99")
    assert "newer Atoll" in complaint()
    journal.write_bytes(whole[: len(whole) // 2])
    assert "damaged" in complaint()
    journal.write_text("not a database, by a long way" * 10)
    assert "damaged" in complaint()
    journal.write_bytes(b"")
    assert "before its run began" in complaint()
