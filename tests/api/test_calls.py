import asyncio
import functools
import math
import os
import random
import re
import signal
import subprocess
import sys
import threading
import xml.etree.ElementTree
from math import sqrt as root
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import atoll
from atoll.agentsys.api.arguments import task_from
from tests.support.model_server import Fail, ModelServer
from tests.support.runs import climber, events_of, returning, summary_of

NATIVE = {"sandbox": {"kind": "native"}}
ERROR = {"metric": "error", "goal": "minimize"}

xs = np.array([[0.0, 1.0, 2.0, 5.0]], dtype=np.float32)
SECRET = {"slope": 4.25, "limits": (math.inf,), "name": 'a "b"\n'}


def truth(x):
    return SECRET["slope"] * x - root(49)


def predict(xs):
    return 1.0 * xs + math.cos(0.0)


def squared_error(candidate, split):
    assert xs.dtype == np.float32 and SECRET["limits"] == (math.inf,)
    return {"error": sum((candidate.call("predict", x) - truth(x)) ** 2 for x in xs[0].tolist())}


def from_functions(**more):
    parts = {"description": 'Predict "y".\n', "program": predict, "evaluator": squared_error}
    return {**parts, "objective": ERROR, **NATIVE, **more}


def scripted(server, commits):
    model = server.settings("chat") | {"context_tokens": 32000}
    return {"model": model, "budget": {"commits": commits}, "quiet": True, **NATIVE}


def test_a_search_runs_from_functions_and_carries_only_what_each_refers_to(tmp_path):
    run = atoll.run(**from_functions(budget={"commits": 40}, out=tmp_path / "run"))

    assert run.summary == summary_of("show", run.folder)
    assert run.summary["initial"]["score"] == 8**2 + 4.75**2 + 1.5**2 + 8.25**2
    assert run.score < run.summary["initial"]["score"]
    assert run.files(0) == {
        "program.py": b"import math\n\n\ndef predict(xs):\n    return 1.0 * xs + math.cos(0.0)\n"
    }
    assert run.files()["program.py"] == (run.folder / "best" / "program.py").read_bytes()

    assert run.summary["task"] == "predict"
    assert not (run.folder / "best.patch").exists()

    resumed = atoll.resume(run, **{"budget.commits": 43})
    assert resumed.summary["commits"] == 43
    assert not events_of(run.folder, "note")


def test_a_task_from_arguments_is_checked_run_audited_verified_and_replayed(tmp_path, capsys):
    assert atoll.check(**from_functions()).access.hidden == ["evaluate.py", "task.yaml"]
    assert "No problem found." in capsys.readouterr().out
    run = atoll.run(**from_functions(budget={"commits": 6}, out=tmp_path / "run"))

    assert "Stopped by budget.commits" in capsys.readouterr().out
    assert run.audit().findings == []
    assert atoll.verify(run).ok
    assert atoll.replay(run).ok
    run.report(tmp_path / "run.html")
    assert (tmp_path / "run.html").read_text().lower().startswith("<!doctype html>")


def test_eval_takes_a_task_or_arguments_and_a_path_a_text_or_a_function(task, tmp_path):
    def f(x):
        return 9

    (tmp_path / "other.py").write_text(returning(7))
    programs = [None, tmp_path / "other.py", returning(8), f]
    assert [atoll.eval(task, one, **NATIVE).score for one in programs] == [1, 7, 8, 9]
    assert atoll.eval(**from_functions(program=truth, evaluator=truth_at_two)).score == 1.5
    assert "ZeroDivisionError" in atoll.eval(task, returning("1 / 0"), **NATIVE).failure.detail


def test_a_file_that_was_not_named_is_explained():
    def evaluate(candidate, split):
        return {"error": len(Path("rows.csv").read_text())}

    failure = atoll.eval(**from_functions(evaluator=evaluate)).failure
    assert "the files named in `public`, `params` and `data`" in failure.detail
    assert "`public`" not in failure.message


def test_a_column_that_is_passed_as_it_is_gets_the_remedy():
    def evaluate(candidate, split):
        return {"error": candidate.call("predict", type("Series", (), {})())}

    assert "to_numpy()" in atoll.eval(**from_functions(evaluator=evaluate)).failure.detail


def test_frames_are_carried_whole_and_bring_pandas_with_them():
    frame = pd.DataFrame({"x": np.float32([1.5, np.nan]), "n": [1, 2], "s": ["a", "b"]}, [7, 3])
    column = frame["n"]

    def evaluate(candidate, split):
        return frame, column

    with task_from(None, from_functions(evaluator=evaluate), None, trust=False) as task:
        exec(task.private["evaluate.py"], module := {})
    assert task.spec.requirements == ["pandas"]
    pd.testing.assert_frame_equal(module["frame"], frame)
    pd.testing.assert_series_equal(module["column"], column)


def carried(value):
    """What an evaluator that refers to `value` finds there, and the length of its source."""

    def evaluate(candidate, split):
        return value

    with task_from(None, from_functions(evaluator=evaluate), None, trust=False) as task:
        exec(source := task.private["evaluate.py"], module := {})
    return module["value"], len(source)


@pytest.mark.parametrize("rows", [0, 3, 20_000])
@pytest.mark.parametrize("index", ["x", "day", "s", ["s", "n"]])
def test_frames_keep_dates_gaps_and_any_index(rows, index):
    frame = pd.DataFrame(
        {
            "x": np.arange(rows) / 7,
            "n": np.arange(rows),
            "day": pd.date_range("2024-01-01", periods=rows),
            "s": pd.array(["é"] * rows, "str"),
            "gaps": pd.array(([1, None] * rows)[:rows], "Int64"),
        }
    ).set_index(index)
    pd.testing.assert_frame_equal(carried(frame)[0], frame, check_index_type=bool(rows))


@pytest.mark.parametrize("dtype", ["Int64", object])
def test_long_whole_numbers_beside_a_gap_are_not_rounded(dtype):
    assert carried(pd.Series([2**60 + 1, None], dtype=dtype))[0].tolist()[0] == 2**60 + 1


@pytest.mark.parametrize("dtype", [complex, np.longdouble, object])
def test_arrays_of_rarer_types_are_carried(dtype):
    array = np.arange(6).astype(dtype).reshape(2, 3) / 7
    np.testing.assert_array_equal(carried(array)[0], array, strict=True)


def test_a_frame_with_two_columns_of_one_name_is_refused():
    with pytest.raises(atoll.SpecError, match="two columns of one name"):
        carried(pd.DataFrame([[1.5, 2]], columns=["x", "x"]))


def test_a_long_array_is_carried_as_bytes_and_stays_writable():
    array = np.random.default_rng(0).random((300, 100)).T
    copy, length = carried(array)
    assert (copy == array).all() and copy.flags.writeable
    assert length < 1.5 * array.nbytes


@pytest.mark.parametrize("value", [random.random, random.gauss, np.random.normal, np.sqrt])
def test_what_a_library_exports_is_imported_from_it(value):
    assert carried(value)[0] is value


@pytest.mark.parametrize(
    ("value", "message"), [(random.Random(1).gauss, "holds a method"), (lambda: 1, "is a lambda")]
)
def test_what_cannot_be_imported_is_refused(value, message):
    with pytest.raises(atoll.SpecError, match=message):
        carried(value)


def halve(x):
    return x / 2


@pytest.mark.parametrize(
    "wrapper", [np.vectorize(math.sqrt), np.vectorize(halve), functools.cache(halve)]
)
def test_a_wrapper_is_not_taken_for_the_function_whose_name_it_has(wrapper):
    with pytest.raises(atoll.SpecError, match=r"holds a vectorize|is wrapped after its `def`"):
        carried(wrapper)


@pytest.mark.parametrize("size", [2, 20_000])
def test_a_masked_array_is_refused_rather_than_filled(size):
    with pytest.raises(atoll.SpecError, match="holds a masked array"):
        carried(np.ma.masked_less(np.arange(size) / 2, 0.1))


def test_a_submodule_that_a_function_uses_is_imported():
    def truth(x):
        return len(xml.etree.ElementTree.fromstring("<a><b/></a>"))

    assert atoll.eval(**from_functions(program=truth, evaluator=truth_at_two)).score == 1


def truth_at_two(candidate, split):
    return {"error": candidate.call("truth", 2)}


def scores_the_start(candidate, split):
    return {"error": predict(1.0)}


LOCK = threading.Lock()


def holds_a_lock(candidate, split):
    return {"error": LOCK.locked()}


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"evaluator": scores_the_start}, "only ever the starting program"),
        ({"evaluator": holds_a_lock}, "`LOCK` holds a lock"),
        ({"program": lambda x: x}, "made with `def`"),
        ({"budgit": {"commits": 3}}, "budget"),
        ({"budget": {"commits": object()}}, "budget: a object is no setting"),
        ({"model": "gpt"}, "openai/MODEL"),
        ({"objective": None}, "^arguments: objective"),
        ({"task": predict}, "program=..."),
        ({"evaluator": predict, "program": truth}, "^evaluate.py: evaluate must take"),
        ({"evaluator": "import not_installed\n"}, "named in `requirements`"),
    ],
)
def test_wrong_arguments_name_their_cause(wrong, message, tmp_path):
    with pytest.raises(atoll.SpecError, match=message) as raised:
        atoll.run(**from_functions(**wrong, out=tmp_path / "run"))
    assert len(raised.traceback) == 2
    assert not (tmp_path / "run").exists()


async def test_the_callback_gets_every_event_in_both_forms_inside_a_running_loop(task, tmp_path):
    heard, awaited = [], []

    async def hear_slowly(event):
        await asyncio.sleep(0.001)
        awaited.append(event)

    with ModelServer(climber()) as server:
        one = atoll.run(task, out=tmp_path / "a", on_event=heard.append, **scripted(server, 3))
        other = await atoll.run_async(
            task, out=tmp_path / "b", on_event=hear_slowly, **scripted(server, 3)
        )
    assert heard == list(one.log())
    assert awaited == list(other.log())
    assert [event["seq"] for event in heard] == [e["seq"] for e in events_of(one.folder)]


@pytest.mark.parametrize("out", [None, "named"])
def test_a_run_stays_where_it_began_when_the_caller_changes_folder(
    task, tmp_path, monkeypatch, out
):
    here, elsewhere = tmp_path / "here", tmp_path / "elsewhere"
    here.mkdir()
    elsewhere.mkdir()
    monkeypatch.chdir(here)
    with ModelServer(climber()) as server:
        run = atoll.run(
            task, out=out, on_event=lambda _: os.chdir(elsewhere), **scripted(server, 2)
        )

    assert run.folder.is_relative_to(here) and (run.folder / "best" / "program.py").exists()
    assert list(elsewhere.iterdir()) == []


def test_an_error_in_the_callback_stops_the_run_and_loses_nothing(task, tmp_path):
    def hear(event):
        if event["type"] == "commit" and event["id"] == 2:
            raise KeyError("mine")

    with ModelServer(climber()) as server:
        with pytest.raises(KeyError, match="mine"):
            atoll.run(task, out=tmp_path / "run", on_event=hear, **scripted(server, 500))
        stopped = atoll.open(tmp_path / "run")
        assert stopped.summary["stop_reason"] == "interrupted"
        goal = stopped.summary["commits"] + 2
        assert atoll.resume(stopped, budget={"commits": goal}).summary["commits"] == goal


async def test_an_interrupt_in_a_notebook_stops_the_run_resumably(task, tmp_path, capsys):
    def interrupt(event):
        if event["type"] == "commit" and event["id"] == 1:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    usual = signal.signal(signal.SIGINT, signal.default_int_handler)  # as a kernel has it
    try:
        with ModelServer(climber()) as server, pytest.raises(KeyboardInterrupt):
            settings = scripted(server, 5000) | {"quiet": False}
            atoll.run(task, out=tmp_path / "run", on_event=interrupt, **settings)
    finally:
        signal.signal(signal.SIGINT, usual)
    assert f"atoll.resume('{tmp_path}/run')" in capsys.readouterr().err
    assert atoll.open(tmp_path / "run").summary["stop_reason"] == "interrupted"


def test_a_fault_raises_with_the_run(task, tmp_path):
    with (
        ModelServer(lambda seen: Fail("quota")) as server,
        pytest.raises(atoll.RunFailed, match="provider") as failed,
    ):
        atoll.run(task, out=tmp_path / "run", **scripted(server, 3))
    assert failed.value.run.folder == tmp_path / "run"


def test_a_files_settings_need_trust_and_arguments_do_not(task):
    with (task / "task.yaml").open("r+") as file:
        text = file.read()
        file.seek(0)
        file.write(text[:-1] + ', "sandbox": {"kind": "native", "env": ["HOME"]}}')
    with pytest.raises(atoll.SpecError, match=r"sandbox\.env"):
        atoll.eval(task)
    assert atoll.eval(task, trust=True).score == 1
    assert atoll.eval(task, sandbox={"env": ["HOME"]}).score == 1


def test_every_name_resolves_and_importing_loads_nothing():
    assert all(getattr(atoll, name).__name__ == name for name in atoll.__all__)
    code = "import atoll, sys; print([m for m in sys.modules if m.startswith(('atoll.', 'numpy'))])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


def test_the_manuals_examples_run_as_written(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "python.md").read_text()
    script = "\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    (tmp_path / "notebook.py").write_text(script)
    # With no engine to be found, `auto` takes `native`.
    environment = os.environ | {"DOCKER_HOST": f"unix://{tmp_path}/no-engine"}
    subprocess.run([sys.executable, "notebook.py"], cwd=tmp_path, env=environment, check=True)
    assert (tmp_path / "tables" / "commits.csv").exists()


def test_a_path_may_begin_with_a_tilde_and_errors_name_no_flag(task, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    settings = {"sandbox": {"kind": "native"}, "budget": {"commits": 0}, "quiet": True}
    run = atoll.run(task, out="~/run", **settings)
    assert run.folder == atoll.resume("~/run", quiet=True).folder == tmp_path / "run"

    for mistake in (
        lambda: atoll.run(task, out="~/run", **settings),
        lambda: atoll.run(task, preset="cedr"),
        lambda: atoll.resume(run, rescore=True, quiet=True),
        lambda: run.say("Try harder.", island=9),
        lambda: run.report("~/run/journal.sqlite"),
    ):
        with pytest.raises(atoll.SpecError) as caught:
            mistake()
        assert not [word for word in str(caught.value).split() if word.startswith("-")]
