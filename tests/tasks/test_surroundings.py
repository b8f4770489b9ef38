"""Evaluators, data and folders as they turn up outside a tidy example."""

import site
import socket
import tempfile
from pathlib import Path

import docker
import pytest

from atoll.sandbox.images import outside_network
from atoll.tasks.loader import load_task
from atoll.tasks.shipping import setup_for
from tests.support.runs import NATIVE, summary_of
from tests.support.sandboxes import sandbox_overrides
from tests.support.tasks import write_task

PER_CASE = """
    from atoll import CandidateError

    def evaluate(candidate, split):
        notes = []
        for case in (1, 2, 3):
            try:
                candidate.call("f", case)
            except CandidateError as error:
                notes.append(str(error))
        return {"score": 0, "feedback": "\\n".join(notes)}
"""


@pytest.mark.parametrize(("feedback", "told"), [("guarded", [1]), ("full", [1, 2, 3])])
def test_a_failing_line_for_each_hidden_case_cannot_spell_them_out(tmp_path, feedback, told):
    program = "def f(x):\n" + "".join(f"    assert x != {n}\n" for n in (1, 2, 3))

    result = summary_of("eval", write_task(tmp_path, PER_CASE, program, feedback=feedback), NATIVE)

    assert [n for n in (1, 2, 3) if f"x != {n}" in result["feedback"]] == told


def test_an_evaluator_that_imports_the_program_is_told_to_call_it(tmp_path):
    evaluator = (
        "import program\ndef evaluate(candidate, split):\n    return {'score': program.f(1)}"
    )

    result = summary_of("eval", write_task(tmp_path, evaluator), NATIVE, status=1)

    assert "candidate.call" in result["error"]


def test_a_params_file_is_hidden_even_where_programs_may_read(tmp_path):
    with tempfile.NamedTemporaryFile("w", dir=site.getsitepackages()[0], suffix=".txt") as data:
        Path(data.name).write_text("7")
        task = write_task(
            tmp_path, program=f"def f(x):\n    return int(open({data.name!r}).read())"
        )

        assert summary_of("eval", task, NATIVE)["score"] == 7
        refused = summary_of("eval", task, NATIVE, f"params.data={data.name}", status=1)

    assert "PermissionError" in refused["error"]


def test_running_from_a_system_folder_leaves_its_programs_usable(tmp_path, monkeypatch):
    program = (
        "import subprocess\ndef f(x):\n    return subprocess.run(['/usr/bin/false']).returncode"
    )
    monkeypatch.chdir("/usr/bin")

    assert summary_of("eval", write_task(tmp_path, program=program), NATIVE)["score"] == 1


def test_a_granted_network_reaches_a_server_on_this_machine(tmp_path, kind):
    if kind == "docker" and outside_network(docker.from_env()) != "host":
        pytest.skip("a bridged container has a loopback of its own")
    with socket.create_server(("127.0.0.1", 0)) as server:
        program = f"""
            import socket

            def f(x):
                return socket.create_connection({server.getsockname()}).send(b"hello")
        """
        words = ["eval", write_task(tmp_path, program=program), *sandbox_overrides(kind)]

        assert "PermissionError" in summary_of(*words, status=1)["error"]
        assert summary_of(*words, "sandbox.network=true")["score"] == 5
        with server.accept()[0] as caller:
            assert caller.recv(5) == b"hello"


def test_only_what_an_evaluator_imports_at_the_top_is_preloaded(tmp_path):
    evaluator = """
        import first
        from kit.scoring import score

        def report(candidate):
            import seldom
            from kit import plots
    """
    files = {
        "kit/__init__.py": "import second",
        "kit/scoring.py": "from . import maths",
        "kit/maths.py": "import third",
        "kit/plots.py": "import heavy",
    }

    setup = setup_for(load_task(write_task(tmp_path, evaluator, files=files)), [])

    assert setup.preload["evaluator"][1:] == ["first", "second", "third"]


def test_an_evaluators_own_alarm_leaves_no_stale_reply(tmp_path):
    evaluator = """
        import signal

        def ring(*_):
            raise TimeoutError

        def evaluate(candidate, split):
            candidate.call("f", 0)
            signal.signal(signal.SIGALRM, ring)
            signal.setitimer(signal.ITIMER_REAL, 0.5)
            try:
                candidate.call("f", 30)
            except TimeoutError:
                return {"score": candidate.call("f", 0.01)}
    """
    program = "import time\ndef f(x):\n    time.sleep(x)\n    return x"

    assert summary_of("eval", write_task(tmp_path, evaluator, program), NATIVE)["score"] == 0.01


def test_data_that_holds_the_temporary_folder_is_refused(task, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch" / "tmp").mkdir(parents=True)
    (scratch.parent / "rows.csv").write_text("1")
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    data = [f"data.big.path={scratch.parent}", "data.big.public=true"]

    assert "Set TMPDIR" in summary_of("eval", task, NATIVE, *data, status=1)["error"]


def test_a_folder_of_python_test_cases_gains_no_bytecode(tmp_path):
    evaluator = """
        import os

        def evaluate(candidate, split):
            return {"score": len(os.listdir("cases"))}
    """
    task = write_task(tmp_path, evaluator, files={"cases/a.py": "", "cases/b.py": "x = 1"})

    assert summary_of("eval", task, NATIVE)["score"] == 2
