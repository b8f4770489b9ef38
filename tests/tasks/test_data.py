"""Large data, which is read where it lies."""

import os
import shutil

import pytest

from atoll.tasks.lab import open_lab
from atoll.tasks.loader import load_task
from atoll.tasks.spec import SpecError
from tests.support.runs import NATIVE, atoll, summary_of
from tests.support.task_folders import make_task, refusal, write
from tests.support.tasks import lab_for, write_task

GIGABYTES = 3 << 30
DATA = {"images": {"path": "raw/images", "public": True}, "labels": {"path": "raw/labels.txt"}}
EVALUATOR = """
    from pathlib import Path

    def evaluate(candidate, split, context):
        label = (Path(__file__).parent / context.params["answers"]).read_text()
        return {"score": candidate.call("f", 0) + int(label) + int(open("images/one").read())}
"""
PROGRAM = """
    import numpy as np

    def f(x):
        return 1.0 * len(np.memmap("images/huge", mode="r"))
"""


@pytest.fixture
def folder(tmp_path):
    files = {"raw/images/one": "1", "raw/images/huge": "", "raw/labels.txt": "20"}
    params = {"answers": "raw/labels.txt"}
    folder = write_task(tmp_path / "task", EVALUATOR, PROGRAM, files, data=DATA, params=params)
    os.truncate(folder / "raw/images/huge", GIGABYTES)
    (folder / "raw/images/alias").symlink_to("one")
    return folder


async def test_gigabytes_are_read_in_place(folder, kind):
    async with lab_for(folder, kind, "limits.memory_mb=256") as lab:
        assert (await lab.evaluate(lab.task.program, "search")).score == GIGABYTES + 21
        analysis = await lab.analyse("print(open('images/alias').read())", lab.task.program)
    assert (analysis.output, list(analysis.workspace)) == ("1\n", ["program.py"])
    assert sorted(lab.task.private) == ["evaluate.py", "program.py", "task.yaml"]


def test_a_run_keeps_no_copy_and_notices_changes(folder, tmp_path):
    run = tmp_path / "run"
    summary_of("run", folder, NATIVE, "budget.commits=1", "--out", run)
    assert sum(path.stat().st_size for path in run.rglob("*")) < 5 << 20

    (folder / "raw").rename(tmp_path / "moved")
    refused = atoll("resume", run, "budget.commits=2")
    assert (refused.exit_code, "put it back or link" in " ".join(refused.output.split())) == (
        2,
        True,
    )
    (folder / "raw").symlink_to(tmp_path / "moved")
    assert summary_of("resume", run, "budget.commits=2")["commits"] == 2

    (folder / "raw/labels.txt").write_text("30")
    refused = atoll("resume", run, "budget.commits=3")
    assert (refused.exit_code, "data.labels" in refused.output) == (2, True)


def test_rescore_adopts_changed_data(folder, tmp_path):
    run = tmp_path / "run"
    summary_of("run", folder, NATIVE, "budget.commits=1", "--out", run)
    (folder / "raw/labels.txt").write_text("30")
    assert summary_of("resume", run, "--rescore")["initial"]["score"] == GIGABYTES + 31
    assert summary_of("resume", run, "budget.commits=2")["commits"] == 2


def test_no_pattern_or_link_brings_data_into_the_copy(tmp_path):
    extra = "data: {labels: {path: csv/labels}}\npublic: ['**/*.csv']"
    folder = make_task(tmp_path, extra, {"csv/labels/a.csv": "1", "csv/b.csv": "2"})
    (folder / "csv/alias.csv").symlink_to("labels/a.csv")
    assert list(load_task(folder).public) == ["csv/b.csv"]


@pytest.mark.parametrize(
    ("extra", "said"),
    [
        ("data: {d: {path: ../elsewhere}}", "leads outside"),
        ("data: {d: {path: ., public: true}}", "holds the spec"),
        ("data: {d: {path: evaluate.py, public: true}}", "already in data"),
        ("data: {d: {path: big}, e: {path: big/x, public: true}}", "already in data"),
        ("data: {e: {path: big/x}, d: {path: big, public: true}}", "holds data.e"),
        ("data: {d: {path: big}}\npublic: [big/x]", "already in data"),
        ("data: {program.py: {path: big}}", "has this name"),
        ("data: {../d: {path: big}}", "without slashes"),
        ("data: {d: {path: empty}}", "holds no files"),
        ("data: {d: {path: keys}}", "may hold keys"),
        ("data: {d: {path: bigg}}", "Did you mean 'big'"),
    ],
)
def test_wrong_data_is_refused(tmp_path, extra, said):
    folder = make_task(tmp_path, extra, {"big/x": "1", "keys/.env": "k", "../elsewhere/x": "1"})
    (folder / "empty").mkdir()
    assert said in refusal(folder)


@pytest.mark.parametrize("target", ["../evaluate.py", "../big/x", "{big}/x", "here/../evaluate.py"])
def test_a_link_cannot_lead_out(tmp_path, target):
    folder = make_task(tmp_path, "data: {d: {path: big, public: true}}", {"big/x": "1"})
    (folder / "big/here").symlink_to(".")
    (folder / "big/link").symlink_to(target.format(big=folder / "big"))
    assert "not a relative link within the data" in refusal(folder)


def test_a_pipe_is_no_data(tmp_path):
    folder = make_task(tmp_path, "data: {d: {path: big}}", {"big/x": "1"})
    os.mkfifo(folder / "big/pipe")
    assert "neither a regular file" in refusal(folder)


async def test_the_command_line_can_name_data_elsewhere(folder, tmp_path):
    shutil.rmtree(folder / "raw/images")
    other = write(tmp_path / "disk", {"one": "2", "huge": "12345"})
    task = load_task(folder, [NATIVE, f"data.images.path={other}"])
    async with open_lab(task, seed=0) as lab:
        assert (await lab.evaluate(task.program, "search")).score == 27
    with pytest.raises(SpecError, match="holds the run"):
        async with open_lab(task, seed=0, hidden=[other / "run"]):
            pass


async def test_prepare_cannot_write_into_data(folder):
    with (folder / "evaluate.py").open("a") as evaluator:
        evaluator.write("def prepare(): return {'public': {'images/one': '0'}}")
    with pytest.raises(SpecError, match="a name from data"):
        async with lab_for(folder, "native"):
            pass
    assert (folder / "raw/images/one").read_text() == "1"
