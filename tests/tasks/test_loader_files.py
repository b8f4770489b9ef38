import os

import pytest

from atoll.tasks.loader import load_task, read_program
from atoll.tasks.spec import SpecError
from tests.support.task_folders import BASE, make_task, refusal, write

DATA = {"train.csv": "1", "data/a.csv": "2", "data/deep/b.csv": "3", "data/c.txt": "4"}
USUAL = {"task.yaml", "program.py", "evaluate.py"}


@pytest.fixture
def here(tmp_path, monkeypatch):
    """The user's current folder, which is not the task's."""
    folder = write(tmp_path / "here", {"mine.csv": "mine", "evaluate.py": "# mine\n"})
    monkeypatch.chdir(folder)
    return folder


def sparse(path, megabytes):
    with path.open("wb") as file:
        file.truncate(megabytes * 1024 * 1024)


def test_the_folder_is_private_less_keys_and_clutter(tmp_path):
    clutter = [".env", "data/.env.local", ".git/config", ".venv/x", "runs/x", "data/__pycache__/x"]
    marked = ["py/pyvenv.cfg", "py/lib/x.py", "old/journal.sqlite", "old/best/program.py"]
    task = load_task(make_task(tmp_path, files=DATA | dict.fromkeys(clutter + marked, "")))
    assert set(task.private) == USUAL | set(DATA)
    assert (task.name, task.main_file, task.public) == ("fit", "program.py", {})
    assert task.program == {"program.py": b"x = 1\n"}


def test_paths_are_relative_to_the_file(tmp_path, here):
    spec = "description_file: a/about.md\nprogram: a/p.py\nevaluator: ./a/../evaluate.py\n"
    files = {"a/about.md": "\ufeffcafé\r\n", "a/p.py": "p", "a/h.py": "h"}
    folder = make_task(tmp_path, "harness: ./a/h.py", files, base=spec + BASE.splitlines(True)[3])
    task = load_task(folder / "task.yaml")
    assert (task.description, task.program) == ("café\n", {"p.py": b"p"})
    assert (task.spec.evaluator, task.spec.harness) == ("evaluate.py", "a/h.py")
    assert task.private["evaluate.py"] == b"# scores\n"


def test_paths_on_the_command_line_are_relative_to_the_current_folder(tmp_path, here):
    write(here, {"start.py": "y = 2", "about.md": "Mine."})
    overrides = ["program=start.py", "evaluator=evaluate.py", "description_file=about.md"]
    task = load_task(make_task(tmp_path), [*overrides, "public=*.csv"])
    assert (task.program, task.description) == ({"start.py": b"y = 2"}, "Mine.")
    assert task.public == {"mine.csv": b"mine"}
    assert task.private[task.spec.evaluator] == b"# mine\n"
    assert task.private["evaluate.py"] == b"# scores\n"


@pytest.mark.parametrize(
    ("public", "names"),
    [
        ("train.csv", {"train.csv"}),
        ("[data/deep/, ./train.csv]", {"data/deep/b.csv", "train.csv"}),
        ("'*.csv'", {"train.csv"}),
        ("data/*.csv", {"data/a.csv"}),
        ("'**/*.csv'", {"train.csv", "data/a.csv", "data/deep/b.csv"}),
        ("data/d*", {"data/deep/b.csv"}),
    ],
)
def test_public_takes_files_folders_and_globs(tmp_path, public, names):
    task = load_task(make_task(tmp_path, f"public: {public}", DATA))
    assert task.public == {name: DATA[name].encode() for name in names}


@pytest.mark.parametrize(
    ("extra", "said"),
    [
        ("public: trian.csv", "Did you mean 'train.csv'?"),
        ("public: '*.tsv'", "matches no files"),
        ("public: evaluate.py", "would show agents the evaluator"),
        ("public: '*.py'", "would show agents the evaluator"),
        ("public: .", "would show agents the evaluator"),
        ("public: task.yaml", "would show agents the spec"),
        ("public: program.py", "already named 'program.py'"),
        ("public: .env", "may hold keys"),
        ("public: ../here/mine.csv", "leads outside"),
        ("public: ../here/*.csv", "matches no files"),
        ("harness: HERE/evaluate.py", "leads outside"),
        ("harness: data", "is a folder"),
        ("params: {a: [../here/mine.csv]}", "leads outside"),
        ("description_file: train.csv", "description is set too"),
    ],
)
def test_files_that_a_spec_cannot_name(tmp_path, here, extra, said):
    folder = make_task(tmp_path, extra.replace("HERE", str(here)), DATA | {".env": "KEY=1"})
    message = refusal(folder)
    assert "task.yaml:5: " in message
    assert said in message


def test_a_folder_program(tmp_path):
    files = {"src/main.c": "m", "src/lib/a.h": "a", "src/.env": "KEY=1"}
    task = load_task(make_task(tmp_path, files=files, base=BASE.replace("program.py", "src")))
    assert (task.program, task.main_file) == ({"main.c": b"m", "lib/a.h": b"a"}, None)


@pytest.mark.parametrize(
    ("program", "said"),
    [(".", "the evaluator"), ("evaluate.py", "the evaluator"), ("data", "a file named in params")],
)
def test_a_program_cannot_swallow_hidden_files(tmp_path, program, said):
    base = BASE.replace("program.py", program)
    assert said in refusal(make_task(tmp_path, "params: {answers: data/a.csv}", DATA, base))


def test_files_in_params_are_copied_and_renamed(tmp_path, here):
    write(here, {"sets/x.txt": "x", "train.csv": "other"})
    declared = "params: {own: ./data/a.csv, one: null, many: [], sep: ., secret: .env, tag: a/b}"
    folder = make_task(tmp_path, declared, DATA | {".env": "KEY=1"})
    task = load_task(folder, [f"params.one={here}/mine.csv", "params.many=[sets, train.csv, 3]"])
    params, private = task.spec.params, task.private
    assert (private[params["own"]], private[params["one"]]) == (b"2", b"mine")
    assert private[params["many"][0] + "/x.txt"] == b"x"
    assert (private[params["many"][1]], private["train.csv"]) == (b"other", b"1")
    assert (params["sep"], params["tag"], params["many"][2]) == (".", "a/b", 3)
    assert ".env" not in private


@pytest.mark.parametrize("text", ["mien.csv", "./sets", "/no/such/file.txt"])
def test_a_missing_file_in_params(tmp_path, here, text):
    message = refusal(make_task(tmp_path), [f"params.data={text}"])
    assert message.startswith(f"command line: params.data: '{text}' does not exist")


@pytest.mark.parametrize("text", ["openai/x-4.1", "a/b", "/", "train.csv", "x" * 5000])
def test_other_text_in_params_stays(tmp_path, here, text):
    task = load_task(make_task(tmp_path, files=DATA), [f"params.data={text}"])
    assert task.spec.params == {"data": text}


def test_links_within_the_folder_are_followed_and_loops_are_not(tmp_path):
    folder = make_task(tmp_path, "public: shown", {"data/a.csv": "2"})
    for link, target in {"shown": "data", "data/up": "..", "self": "self", "gone": "x"}.items():
        (folder / link).symlink_to(target)
    assert "would show agents" in refusal(folder)
    (folder / "data/up").unlink()
    task = load_task(folder)
    assert task.public == {"shown/a.csv": b"2"}
    assert set(task.private) == USUAL | {"data/a.csv", "shown/a.csv"}


@pytest.mark.parametrize(
    ("target", "said"),
    [
        ("../here/mine.csv", "leaves"),
        ("../here", "leaves"),
        (".env", "keys"),
        ("evaluate.py", "evaluator"),
    ],
)
def test_a_link_exposes_nothing(tmp_path, here, target, said):
    folder = make_task(tmp_path, "public: link", {".env": "KEY=1"})
    (folder / "link").symlink_to(target)
    assert said in refusal(folder)


def test_a_pipe_is_never_opened(tmp_path):
    folder = make_task(tmp_path)
    os.mkfifo(folder / "pipe")
    assert set(load_task(folder).private) == USUAL
    assert "neither a regular file" in refusal(folder, [f"program={folder / 'pipe'}"])
    assert "not a regular file" in refusal(folder / "pipe")


def test_oversized_programs_and_folders(tmp_path):
    folder = make_task(tmp_path)
    sparse(folder / "program.py", 9)
    assert "a program may hold 1,000 files and 8 MB" in refusal(folder)
    sparse(folder / "program.py", 1)
    sparse(folder / "film.mp4", 600)
    assert "to a folder of their own" in refusal(folder)


def test_links_that_multiply_are_cut_short(tmp_path):
    folder = make_task(tmp_path, files={f"d{i}/f": "" for i in range(21)})
    for i in range(20):
        for name in "ab":
            (folder / f"d{i}" / name).symlink_to(f"../d{i + 1}")
    assert "too large" in refusal(folder)


def test_read_program(tmp_path, here):
    task = load_task(make_task(tmp_path))
    write(here, {"run/journal.sqlite": "", "run/best/program.py": "best"})
    assert read_program(task, here / "mine.csv") == {"program.py": b"mine"}
    assert read_program(task, here / "run/best") == {"program.py": b"best"}
    for path, said in [
        (here / "absent.py", "no such file"),
        (here / "run", "winning program is"),
        (here, "holds no program.py"),
        (task.source.parent, "hidden files"),
    ]:
        with pytest.raises(SpecError, match=said):
            read_program(task, path)
