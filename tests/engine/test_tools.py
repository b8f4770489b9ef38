import json
import re

import pytest

from tests.support.model_server import PROTOCOLS, Say, in_turn
from tests.support.runs import events_of, returning, search, submit
from tests.support.tasks import write_task


def results_of(task, *calls, overrides=(), **options):
    """Make the calls in one reply, then commit so that the run ends."""
    script = in_turn(Say(calls=calls), submit(returning(99)))
    return search(task, script, "budget.commits=1", *overrides, **options).results()[: len(calls)]


def write(path, content="x"):
    return ("write", {"path": path, "content": content})


def read(path, **more):
    return ("read", {"path": path, **more})


def edit(old, new, path="program.py"):
    return ("edit", {"path": path, "old": old, "new": new})


def analyse(code):
    return ("run_analysis", {"code": code})


COMMIT = ("commit", {"message": "try"})


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_wrong_call_gets_a_message_that_says_how_to_put_it_right(task, protocol):
    results = results_of(
        task,
        ("bash", {"command": "ls"}),
        ("write", {"file": "program.py", "content": 3}),
        read("missing.py"),
        ("read_commit", {"id": 7}),
        ("read_commit", {"id": -1}),
        protocol=protocol,
    )

    assert "no tool 'bash'" in results[0] and "run_analysis" in results[0]
    assert "path: Field required" in results[1] and "content: Input should be" in results[1]
    assert "The files are: program.py" in results[2]
    assert "no commit 7" in results[3] and "no commit -1" in results[4]


@pytest.mark.parametrize("arguments", ['{"path": "a', "[1]", "null", "[" * 5000])
def test_broken_arguments_go_back_to_the_agent(task, arguments):
    [result] = results_of(task, ("read", arguments))

    assert result.startswith("Error: Wrong arguments") and "object of path" in result


def test_an_edit_that_misses_shows_the_nearest_lines_and_is_no_new_program(task):
    results = results_of(task, edit("return  x", "return 2"), COMMIT, edit("x", "y"), edit("", "y"))

    assert "not in the file" in results[0] and "    return x" in results[0]
    assert "has not changed" in results[1]
    assert "more than once" in results[2]
    assert "empty" in results[3]


def test_an_edit_keeps_a_files_line_endings_and_odd_bytes(task):
    (task / "program.py").write_bytes(
        b"# coding: latin-1\r\n# \xe9\r\ndef f(x):\r\n    return x\r\n"
    )
    script = in_turn(Say(calls=[edit("f(x):\n    return x", "f(x):\n    return 2"), COMMIT]))

    best = search(task, script, "budget.commits=1").run / "best/program.py"

    assert best.read_bytes() == b"# coding: latin-1\r\n# \xe9\r\ndef f(x):\r\n    return 2\r\n"


def test_no_path_leads_out_of_the_workspace(task):
    secret = task / "evaluate.py"
    paths = ["../evaluate.py", str(secret), "a/../../b", "", "..\\b", "C:b", ".git/config", "a\0"]

    results = results_of(task, *map(write, paths), *map(read, [*paths, "evaluate.py"]))

    assert all(result.startswith("Error:") for result in results)
    assert not any("candidate" in result for result in results)


def test_a_link_made_by_an_analysis_is_never_followed(task):
    secret = str(task / "evaluate.py")
    link = f"import os; os.remove('program.py'); os.symlink({secret!r}, 'program.py')"

    results = results_of(task, analyse(link), read("program.py"), COMMIT)

    assert "no file 'program.py'" in results[1]
    assert "missing from the workspace" in results[2]


def test_public_files_can_be_read_and_not_written(tmp_path):
    task = write_task(tmp_path / "task", files={"data/a.csv": "1,2"}, public=["data/a.csv"])
    calls = [read("./data/a.csv"), write("data/a.csv"), write("data"), write("program.py/x")]

    results = results_of(task, *calls, analyse("print(open('data/a.csv').read())"))

    assert results[0] == "1,2" and results[4].startswith("1,2")
    assert "read-only" in results[1]
    assert "cannot be a file" in results[2] and "cannot be a file" in results[3]


def test_what_an_analysis_writes_is_kept_and_can_be_committed(task):
    tune = f"open('program.py', 'w').write({returning(42)!r}); open('log.txt', 'w').write('kept')"
    script = in_turn(Say(calls=[analyse(tune), read("log.txt"), COMMIT]))

    done = search(task, script, "budget.commits=1")

    assert done.results()[1] == "kept"
    assert done.summary["best"]["score"] == 42
    assert [path.name for path in (done.run / "best").iterdir()] == ["program.py"]


def test_a_folder_program_commits_all_but_scratch(tmp_path):
    files = {"src/main.py": "from part import f", "src/part.py": returning(1)}
    task = write_task(tmp_path / "task", files=files)
    calls = [write("scratch/n.txt"), COMMIT, write("lib/new.py"), edit("1", "8", "part.py"), COMMIT]

    done = search(task, in_turn(Say(calls=calls)), "budget.commits=1", f"program={task / 'src'}")

    best = done.run / "best"
    assert "has not changed" in done.results()[1]
    assert done.summary["best"]["score"] == 8
    assert {p.relative_to(best).as_posix() for p in best.rglob("*.*")} == {
        "main.py",
        "part.py",
        "lib/new.py",
    }


def test_analyses_are_limited_until_the_next_commit(task):
    probe = analyse("print('ran')")
    script = in_turn(Say(calls=[probe, probe, *submit(returning(2)).calls, probe]))

    done = search(task, script, "search.analyses_per_commit=1", "budget.commits=1")

    assert [result.startswith("ran") for result in done.results()] == [1, 0, 0, 0, 1]
    assert done.summary["analyses"] == 2


def test_every_commit_of_a_reply_draws_on_the_budget(task):
    calls = [call for value in (2, 3, 4) for call in submit(returning(value)).calls]

    done = search(task, in_turn(Say(calls=calls)), "budget.commits=2")

    assert [event["parent"] for event in events_of(done.run, "commit")] == [None, 0, 1]
    assert "no commit left" in done.results()[-1]
    assert done.summary["requests"] == 1


def test_long_output_keeps_its_head_and_tail_and_can_be_read_whole(task):
    def script(seen):
        last = seen.messages[-1].text
        if name := re.search(r"@output/\w+", last):
            return Say(calls=[read(name[0]), read(name[0], offset=24000)])
        if len(seen.messages) == 1:
            return Say(calls=[analyse("for n in range(3000): print('line', n)")])
        return submit(returning(2))

    clipped, first, second, *_ = search(task, script, "budget.commits=1").results()

    assert len(clipped) < 8200
    assert "line 0\n" in clipped and "line 2999" in clipped and "line 1500" not in clipped
    assert first.endswith("read on with offset=24000]")
    assert (first[:24000] + second).startswith("".join(f"line {n}\n" for n in range(3000)))


def test_half_characters_from_a_model_break_nothing(task):
    half = "\ud83d"
    calls = [write("a.txt", half), read(half), analyse(f"print('{half}')"), edit(half, "x")]
    script = in_turn(Say(half, calls), submit(f"# {half}\n{returning(2)}", half))

    assert search(task, script, "budget.commits=1").summary["best"]["score"] == 2


def test_read_commit_can_restore_a_program_and_keeps_other_files(task):
    back = ("read_commit", {"id": 0, "restore": True})
    calls = [write("notes.txt"), *submit(returning(0)).calls, back, read("notes.txt"), COMMIT]

    done = search(task, in_turn(Say(calls=calls)), "budget.commits=2")

    assert done.results()[4] == "x"
    assert events_of(done.run, "commit")[2]["copy_of"] == 0


def test_an_analysis_is_told_which_of_its_files_were_too_large_to_keep(task):
    hoard = analyse(
        "open('big.bin', 'wb').write(bytes(3 << 20)); open('small.txt', 'w').write('1')"
    )

    results = results_of(task, hoard, read("small.txt"), read("big.bin"))

    assert "Not kept" in results[0] and "big.bin" in results[0]
    assert results[1] == "1" and "no file" in results[2]


def test_writing_what_is_there_already_is_not_passed_off_as_a_change(task):
    first, second = results_of(task, write("a.txt"), write("a.txt"))

    assert first.startswith("Saved") and "nothing changed" in second


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_reply_that_is_a_call_written_as_text_is_taken_for_one(task, protocol):
    spoken = [{"name": name, "arguments": given} for name, given in submit(returning(2)).calls]
    script = in_turn(*(Say(json.dumps(call)) for call in spoken))

    done = search(task, script, "budget.commits=1", protocol=protocol)

    assert (done.summary["best"]["score"], done.summary["requests"]) == (2, 2)
    assert all(
        isinstance(m["content"], str) for m in done.server.requests[0].body.get("messages", [])
    )


def test_an_agent_that_repeats_itself_is_told_to_move_on(task):
    look = Say(calls=[read("program.py")])

    done = search(task, in_turn(look, look, submit(returning(2))), "budget.commits=1")

    assert ["Move on" in result for result in done.results()[:2]] == [False, True]
