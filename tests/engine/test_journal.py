import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from atoll.agentsys.journal.events import Noted, Prompted
from atoll.agentsys.journal.store import Journal
from atoll.agentsys.models.interface import Prompt
from tests.support.runs import NATIVE, atoll, climber, search, summary_of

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

    assert "is not a run" in complaint(tmp_path)
    with closing(sqlite3.connect(journal)) as database:
        database.execute("PRAGMA user_version = 99")
    assert "newer Atoll" in complaint()
    journal.write_bytes(whole[: len(whole) // 2])
    assert "damaged" in complaint()
    journal.write_text("not a database, by a long way" * 10)
    assert "damaged" in complaint()
    journal.write_bytes(b"")
    assert "before its run began" in complaint()
