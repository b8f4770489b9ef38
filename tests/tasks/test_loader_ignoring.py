"""A program's folder is taken as git would take it."""

import os
import shutil
import subprocess
import time

import pytest

from atoll.tasks import ignoring
from atoll.tasks.loader import load_task, read_program
from tests.support.task_folders import make_task, refusal, write

SOURCES = [
    "main.c",
    "main.o",
    "keep.o",
    "build/out",
    "build/keep",
    "lib/a.c",
    "lib/a.o",
    "lib/build",
]
ODD_NAMES = ["log1", "logA", "log-", "logb", "log[", "log*", "log!", "logé", "log\\", "log]"]


def folder_task(parent, files):
    task = make_task(parent, files={f"src/{name}": "" for name in SOURCES} | files)
    spec = task / "task.yaml"
    spec.write_text(spec.read_text().replace("program.py", "src"))
    return task


def added_by_git(top, folder):
    if not shutil.which("git"):
        pytest.skip("needs git")
    options = {"env": {"PATH": os.environ["PATH"]}, "text": True}
    subprocess.check_output(["git", "init", "--quiet", top], **options)
    listing = ["git", "-C", folder, "ls-files", "-z", "--others", "--exclude-standard"]
    return set(subprocess.check_output(listing, **options).split("\0")[:-1])


@pytest.mark.parametrize(
    "rules",
    [
        {"fit/src": "*.o\n!keep.o\nbuild/"},
        {"fit/src": "\ufeff*.o\r\n# main.c\r\n/build\r\n"},
        {"fit/src": "*\n!*/\n!*.c"},
        {"fit/src": "build/**\n!build/keep"},
        {"fit/src": "build/\n!build/keep"},
        {"fit/src": "!\n[z-a]\nmain.c\\\n*.o"},
        {"fit/src": "**/lib/**/*.c\n/**/keep\nmain.[^c]"},
        {"fit/src": "***/build/\n\\main.?  \nkeep.o\\ \nlib/**/\n\\*"},
        {"fit/src": "*/*\n!/lib/[!b]*\n/\n[a\nlib//"},
        {".": "*.o\nfit/src/build", "fit/src/lib": "!a.o"},
        {".": "*.c", "fit": "!main.c\nsrc/lib/"},
    ],
)
def test_it_holds_what_git_would_add(tmp_path, rules):
    task = folder_task(tmp_path, {})
    write(tmp_path, {f"{folder}/.gitignore": text for folder, text in rules.items()})
    expected = added_by_git(tmp_path, task / "src")

    loaded = load_task(task)

    assert set(loaded.program) == set(read_program(loaded, task / "src")) == expected
    assert not expected >= set(SOURCES)


@pytest.mark.parametrize(
    "pattern",
    [
        *("log[[:digit:]]", "log[![:alpha:]]", "log[[:punct:][:upper:]]", "log[1[:unknown:]]"),
        *(r"log[a\-c]", r"log[\!1]", r"log[\[\*]", r"log[\]]", "log[]1]", "log[b-a]", "log[[]"),
        *("log[", "log\\", "log[[:digit:]", "[^/]*.o", r"lib\/a.o", "log?", "log1\r"),
    ],
)
def test_brackets_and_escapes_mean_what_they_do_to_git(tmp_path, pattern):
    folder = write(tmp_path, dict.fromkeys([*SOURCES, *ODD_NAMES], "") | {".gitignore": pattern})
    names, ignored = {*SOURCES, *ODD_NAMES}, ignoring.Ignored(folder, folder)
    expected = names - added_by_git(folder, folder)
    deepest_first = sorted(names, key=lambda name: (-name.count("/"), name))
    assert {name for name in deepest_first if ignored(folder / name)} == expected


def test_ignored_data_is_still_gathered_and_the_user_hears_what_is_not(tmp_path):
    task = folder_task(tmp_path, {".gitignore": "*.csv\n*.o", "test.csv": "1", "train.csv": "2"})
    loaded = load_task(task, {"public": [str(task / "train.csv")]})
    assert "test.csv" in loaded.private and "train.csv" in loaded.public
    assert loaded.notes == (
        "Left out of the program, as .gitignore says: keep.o, lib/a.o, main.o.",
    )


def test_what_is_ignored_in_the_program_is_no_hidden_file_either(tmp_path):
    task = folder_task(tmp_path, {".gitignore": "*.o\n*.csv", "src/test.csv": "1"})
    loaded = load_task(task, {"params": {"data": str(task / "src/test.csv")}})
    assert "src/main.o" not in {*loaded.private, *loaded.origins}
    assert "src/test.csv" in loaded.private


@pytest.mark.parametrize("rules", ["*", "fit/", "src"])
def test_rules_that_ignore_the_whole_folder_are_not_for_it(tmp_path, rules):
    write(tmp_path, {".git/HEAD": "", ".gitignore": rules})
    assert set(load_task(folder_task(tmp_path, {})).program) == set(SOURCES)


def test_what_is_ignored_does_not_count_toward_the_limit(tmp_path):
    products = {f"src/build/{number}": "" for number in range(2500)}
    assert "too large" in refusal(folder_task(tmp_path, products))
    assert "main.c" in load_task(folder_task(tmp_path, {".gitignore": "build/"})).program


def test_a_runs_winner_is_read_whole(tmp_path):
    task = load_task(folder_task(tmp_path, {}))
    files = {"journal.sqlite": "", "best/.gitignore": "*.txt", "best/table.txt": ""}
    assert "table.txt" in read_program(task, write(tmp_path / "run", files) / "best")


@pytest.mark.parametrize("pattern", ["*a" * 100 + "*b", "*" * 900 + "b", "**/a/" * 30 + "**/b"])
def test_a_pattern_with_many_ways_to_fail_is_matched_quickly(tmp_path, pattern):
    kept, ignored = (
        "a/" * 50 + "a" * 200,
        "a/" * 50 + ("b" if "/" in pattern else "a" * 200 + "b"),
    )
    files = {"src/.gitignore": pattern, f"src/{kept}": "", f"src/{ignored}": ""}
    task, began = folder_task(tmp_path, files), time.process_time()

    program = load_task(task).program

    assert kept in program and ignored not in program
    assert time.process_time() - began < 3


@pytest.mark.parametrize("piece", ["[", "[:", "[a-", "[\\", "[[:a:]"])
def test_brackets_that_never_close_are_read_quickly(tmp_path, piece):
    lines = (f"{number}{piece * (900 // len(piece))}" for number in range(250))
    task = folder_task(tmp_path, {"src/.gitignore": "\n".join(lines)})
    began = time.process_time()
    assert set(SOURCES) < set(load_task(task).program)
    assert time.process_time() - began < 3


def test_a_pattern_that_is_too_long_is_refused(tmp_path):
    task = folder_task(tmp_path, {"src/.gitignore": f"# {'x' * 2000}\n*.o\n{'[' * 100_000}"})
    assert "src/.gitignore, line 3: a pattern may have 1,000 characters" in refusal(task)


def test_patterns_that_are_slow_only_together_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(ignoring, "MOST_SECONDS", 0.2)
    lines = ["*.o", f"*{'?' * 130}b*", *(f"*{'?' * 120}b{number}*" for number in range(1500))]
    files = {f"src/{number}{'a' * 240}": "" for number in range(900)}
    task = folder_task(tmp_path, files | {"src/.gitignore": "\n".join(lines)})
    began = time.process_time()

    message = refusal(task)

    assert "src/.gitignore is too slow" in message and "0.2 seconds" in message
    assert "line 2" in message
    assert time.process_time() - began < 5
