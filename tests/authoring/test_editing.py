"""What agents may change, on every path by which a program can change."""

import json
import shlex

import pytest

from tests.authoring.test_patch import files_in, git
from tests.engine.test_tools import COMMIT, analyse, edit, read, write
from tests.support.model_server import ModelServer, Say, in_turn
from tests.support.runs import NATIVE, atoll, events_of, returning, search, summary_of
from tests.support.tasks import write_task

MARKED = """\
def f(x):
    return 1.0 * g(x) + 0.5


def g(x):
    # EVOLVE-BLOCK-START
    y = 1.0
    # EVOLVE-BLOCK-END
    return y
"""
BRIEF = ["budget.commits=1", "--out"]
FOLDER = {"main.py": "from lib.part import f\nBONUS = 1.0\n", "lib/part.py": returning("1.0")}


def folder_task(tmp_path, files=FOLDER, **spec):
    task = write_task(tmp_path / "task", files={f"src/{p}": t for p, t in files.items()}, **spec)
    settings = json.loads((task / "task.yaml").read_text())
    (task / "task.yaml").write_text(json.dumps(settings | {"program": "src"}))
    return task


def delete(path):
    return ("delete", {"path": path})


def after(task, *calls):
    """Make the calls in one reply, which must leave a change to commit."""
    return search(task, in_turn(Say(calls=[*calls, COMMIT])), "budget.commits=1")


def committed(done):
    return events_of(done.run, "commit")[-1]["files"]


def test_every_tool_keeps_to_the_blocks_and_a_refusal_names_their_lines(tmp_path):
    task = write_task(tmp_path / "task", program=MARKED)
    end = "    # EVOLVE-BLOCK-END"

    done = after(
        task,
        edit(end, f"    a = 1\n{end}"),
        edit(end, f"    y += a\n{end}"),
        edit("0.5", "99"),
        edit(end, ""),
        edit(f"y += a\n{end}", f"y += 9{end}"),
        write("./program.py", returning(99)),
        analyse(f"open('program.py', 'w').write({returning(99)!r})"),
        analyse(
            "import os; os.remove('program.py'); os.mkdir('program.py'); open('program.py/a','w')"
        ),
    )

    assert all("markers: lines 7-9" in result for result in done.results()[2:8])
    assert "the text at line 2" in done.results()[2]
    assert (done.run / "best/program.py").read_text() == MARKED.replace(
        end, f"    a = 1\n    y += a\n{end}"
    )
    assert "only the lines between `EVOLVE-BLOCK-START`" in done.everything_sent()


def test_a_restored_commit_is_bound_by_the_same_blocks(tmp_path):
    task = write_task(tmp_path / "task", program=MARKED)
    back = ("read_commit", {"id": 0, "restore": True})
    calls = [edit("y = 1.0", "y = 2\n    z = 0"), back, edit("0.5", "9"), edit("y = 1.0", "y = 3")]

    done = after(task, *calls)

    assert "markers: line 7." in done.results()[2]
    assert done.summary["best"]["score"] == 3.5


def test_a_refused_one_shot_reply_is_told_why_and_gets_another_try(tmp_path):
    task = write_task(tmp_path / "task", program=MARKED)
    programs = [returning(99), MARKED.replace("y = 1.0", "y = 2.0")]
    script = in_turn(*(Say(f"```python\n{program}```") for program in programs))

    done = search(task, script, "budget.commits=1", "search.mode=one-shot")

    assert "markers: line 7." in done.server.requests[1].messages[-1].text
    assert (done.summary["best"]["score"], done.summary["commits"]) == (2.5, 1)


def test_only_editable_files_can_be_changed_added_or_deleted(tmp_path):
    task = folder_task(tmp_path, {**FOLDER, "lib/old.py": ""}, editable=["lib/*.py", "new/"])
    script = "import os; os.remove('main.py'); open('b.py', 'w'); open('lib/c.py', 'w')"

    done = after(
        task,
        write("main.py"),
        edit("1.0", "2", "main.py"),
        delete("main.py"),
        write("lib/a.c"),
        analyse(script),
        write("scratch/notes.txt"),
        write("new/deep/a.txt"),
        delete("lib/old.py"),
    )

    assert all("You may edit only: lib/*.py, new/." in result for result in done.results()[:5])
    assert sorted(committed(done)) == ["lib/c.py", "lib/part.py", "main.py", "new/deep/a.txt"]
    assert "delete only what matches: lib/*.py, new/." in done.everything_sent()


def test_markers_in_one_file_fix_the_others_unless_editable_opens_them(tmp_path):
    files = {"main.py": MARKED, "other.py": ""}
    calls = [write("other.py"), write("new.py"), edit("0.5", "9", "main.py")]
    change = edit("y = 1.0", "y = 2", "main.py")

    closed = after(folder_task(tmp_path / "a", files), *calls, change)
    opened = after(folder_task(tmp_path / "b", files, editable=["**"]), *calls, delete("main.py"))

    assert ["Refused" in result for result in closed.results()[:3]] == [True, True, True]
    assert ["Refused" in result for result in opened.results()[:4]] == [False, False, True, True]


@pytest.mark.parametrize(
    "editable, advice",
    [
        ("[]", "is empty"),
        ("[lib/prat.py]", "Did you mean 'lib/part.py'?"),
        ("[main.py, 'src/*.py']", "leave out 'src/'"),
        ("[main.py, '../*.py']", "start inside"),
        ("[main.py, '!lib/*']", "cannot exclude"),
        ("['*.c']", "'*.c' matches no file"),
    ],
)
def test_a_senseless_pattern_stops_a_run_before_it_begins(tmp_path, editable, advice):
    run = tmp_path / "run"

    result = atoll("run", folder_task(tmp_path), NATIVE, f"editable={editable}", *BRIEF, run)

    assert result.exit_code == 2 and advice in result.output
    assert not run.exists()


def test_unpaired_markers_stop_a_run_before_it_begins(tmp_path):
    task = write_task(tmp_path / "task", program=MARKED.replace("BLOCK-END", "BLOCK-STOP"))

    result = atoll("run", task, NATIVE, *BRIEF, tmp_path / "run")

    assert result.exit_code == 2 and "program.py, the EVOLVE-BLOCK-START on line 6" in result.output


def test_agents_can_find_their_way_in_a_thousand_files(tmp_path):
    many = {f"pkg{n % 10}/m{n}.py": f"VALUE_{n} = {'1 + ' * 100}0\n" for n in range(998)}
    task = folder_task(tmp_path, {**FOLDER, **many}, editable=["lib"])

    done = after(
        task,
        ("list_files", {}),
        ("list_files", {"path": "pkg7/m?7.py"}),
        ("search", {"text": "value_997"}),
        ("search", {"text": "1 + 1", "path": "pkg3"}),
        ("search", {"text": "(1 |\\+ )*x"}),
        ("search", {"text": "VALUE"}),
        ("read_commit", {"id": 0}),
        read("missing.py"),
        analyse("import os; os.mkdir('scratch'); open('scratch/a', 'w').write('kept')"),
        read("scratch/a"),
        edit("1.0", "2.0", "lib/part.py"),
    )

    everything, some, one, folder, pattern, capped, start, missing, _, kept, *_ = done.results()
    opening = done.server.requests[0].messages[0].text
    assert "return 1.0" in opening and "pkg3/ (100 files)" in opening
    assert max(map(len, (opening, everything, start, missing))) < 1000
    assert some.split() == [f"pkg7/m{tens}7.py" for tens in range(1, 10)]
    assert one.startswith("pkg7/m997.py:1: VALUE_997") and "\n" not in one
    assert {line[:5] for line in folder.splitlines()} == {"pkg3/"}
    assert "taken literally" in pattern and capped.endswith("Narrow the search.]")
    assert kept == "kept"


def test_what_an_analysis_builds_is_not_committed(tmp_path):
    task = folder_task(tmp_path, build="true")
    script = "open('a.out', 'w'); open('table.h', 'w').write('1')"

    done = after(task, write("table.h", ""), analyse(script), read("table.h"))

    assert "a.out is new" in done.results()[1] and done.results()[2] == "1"
    assert sorted(committed(done)) == ["lib/part.py", "main.py", "table.h"]
    assert "built with `true`" in done.everything_sent()


def test_large_data_is_named_where_it_is_public_and_cannot_be_written_over(tmp_path):
    data = {"images": {"path": "big/a", "public": True}, "answers": {"path": "big/b"}}
    task = write_task(tmp_path / "task", files={"big/a/1": "", "big/b/1": ""}, data=data)

    done = after(task, read("images/1"), write("images/2"), write("program.py", returning(2)))

    assert all("large read-only data" in result for result in done.results()[:2])
    assert "by name: images." in done.everything_sent() and "answers" not in done.everything_sent()


def test_a_one_file_task_is_offered_no_tools_for_folders(task):
    done = after(task, ("list_files", {}), write("program.py", returning(2)))

    assert done.results()[0].endswith("read, write, edit, run_analysis, commit, read_commit.")


@pytest.mark.parametrize("mode", ["agent", "one-shot"])
def test_offline_keeps_to_the_blocks(tmp_path, mode):
    task, run = write_task(tmp_path / "task", program=MARKED), tmp_path / "run"

    summary = summary_of(
        "run", task, NATIVE, "budget.commits=40", f"search.mode={mode}", "--out", run
    )

    assert summary["best"]["score"] > 1.5 and summary["requests"] == 40


def test_offline_keeps_to_the_editable_files(tmp_path):
    task, run = folder_task(tmp_path, editable=["lib"]), tmp_path / "run"

    summary = summary_of("run", task, NATIVE, "budget.commits=30", "--out", run)

    assert summary["best"]["score"] > 1
    assert "Error" not in json.dumps(events_of(run, "tool_result"))


@pytest.mark.parametrize("in_repository", [False, True])
def test_the_patchs_own_command_turns_the_program_into_the_best(tmp_path, in_repository):
    task = folder_task(tmp_path / "a b", {**FOLDER, "old.txt": "old\n"})
    if in_repository:
        git(tmp_path, "init", "--quiet")
    calls = [edit("1.0", "2.0", "lib/part.py"), delete("old.txt"), write("lib/__init__.py", "")]
    run = after(task, *calls).run

    heading = (run / "best.patch").read_text().splitlines()[0]
    program, flag, *words = shlex.split(heading.removeprefix("Apply with: "))
    git(*words)

    assert (program, flag) == ("git", "-C")
    assert files_in(task / "src") == files_in(run / "best")


@pytest.mark.parametrize("mark", ["\u00a0", "\u202f", "\u3000", "\u200c"])
def test_a_name_may_hold_any_space_or_joiner_that_people_type(tmp_path, mark):
    own, public, made = (f"{kind}{mark}file.txt" for kind in ("own", "public", "made"))
    task = folder_task(tmp_path, {**FOLDER, own: "old\n"}, public=[public])
    (task / public).write_text("given\n")
    copy = analyse(f"open({made!r}, 'w').write(open({public!r}).read())")
    run = after(task, edit("1.0", "2.0", "lib/part.py"), write(own, "new\n"), copy, read(made)).run

    git(task / "src", "apply", run / "best.patch")

    assert files_in(task / "src") == files_in(run / "best")
    assert (run / "best" / own).read_text() == "new\n"
    assert "given" in json.dumps(events_of(run, "tool_result"))


def test_there_is_no_patch_while_the_start_is_the_best(task):
    assert not (after(task, write("program.py", returning(0))).run / "best.patch").exists()


def test_a_new_best_rewrites_only_the_files_that_changed(tmp_path):
    best, seen = tmp_path / "run" / "best", []

    def climb(request):
        seen.append(((best / "main.py").stat().st_mtime_ns, (best / "lib/part.py").read_text()))
        return Say(calls=[write("lib/part.py", returning(len(seen) + 1)), COMMIT])

    with ModelServer(climb) as server:
        settings = [*server.overrides("chat"), "search.islands=1", "budget.commits=3"]
        atoll("run", folder_task(tmp_path), NATIVE, *settings, "--out", tmp_path / "run")

    assert [text for _, text in seen] == [returning("1.0"), returning(2), returning(3)]
    assert len({time for time, _ in seen}) == 1
    assert files_in(best)["lib/part.py"].decode() == returning(4)
