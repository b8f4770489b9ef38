"""Other tools' tasks on the command line."""

import shutil

from tests.importers.folders import openevolve
from tests.support.model_server import Say, in_turn
from tests.support.runs import NATIVE, atoll, events_of, search, summary_of

MARKED = "# EVOLVE-BLOCK-START\ndef f(x):\n    return 2.0 * x\n# EVOLVE-BLOCK-END\n"
CALLS_BACK = "def evaluate(path):\n    return {'combined_score': load(path).f(abs)}\n"


def test_a_run_improves_the_program_and_resumes_without_its_folder(tmp_path):
    folder = openevolve(tmp_path, program=MARKED, config="max_iterations: 4\nlog_level: INFO")
    first = summary_of("run", folder, NATIVE, "--out", tmp_path / "run")
    assert (first["commits"], first["isolation"], first["initial"]["score"]) == (4, "separate", 6)
    shutil.rmtree(folder)
    last = summary_of("resume", tmp_path / "run", "budget.commits=10")
    assert (last["commits"], last["failed_commits"], last["isolation"]) == (10, 0, "separate")
    assert last["best"]["score"] > 6
    assert (tmp_path / "run" / "best" / "initial_program.py").exists()


def test_a_shared_process_is_announced(tmp_path):
    program = "def f(g):\n    return g(-2.0)\n"
    folder = openevolve(tmp_path, CALLS_BACK, program, "max_iterations: 1\nlog_level: INFO")
    output = " ".join(atoll("run", folder, NATIVE, "--out", tmp_path / "run").output.split())
    assert "forge its score" in output
    assert "because the evaluator passes `f` something other than plain data" in output
    assert "Ignored in config.yaml: log_level" in output
    assert summary_of("show", tmp_path / "run")["isolation"] == "shared"


def test_the_program_under_eval_has_no_say_in_the_isolation(tmp_path):
    (other := tmp_path / "other.py").write_text("def f(x):\n    return [object()]\n")
    result = summary_of("eval", openevolve(tmp_path), other, NATIVE, status=1)
    assert result["isolation"] == "separate"
    assert "plain data" in result["error"]


MENDING = [
    ("write", {"path": "initial_program.py", "content": "def f(x):\n    return -x\n"}),
    ("commit", {"message": "Mend it"}),
]
FORGIVING = """
def evaluate(path):
    try:
        return {"combined_score": load(path).f(3)}
    except Exception as error:
        return {"combined_score": 0.0, "error": str(error)}
"""


def test_a_run_begins_from_a_stub_which_ranks_below_a_negative_score(tmp_path):
    folder = openevolve(tmp_path, FORGIVING, "def f(x):\n    raise NotImplementedError\n")
    checked = summary_of("check", folder, NATIVE)
    done = search(folder, in_turn(Say(calls=MENDING)), "budget.commits=1")

    assert "must first make it work" in checked["warnings"][0]
    assert checked["access"]["hidden"] == ["evaluator.py"]
    assert any("must first make it work" in note["text"] for note in events_of(done.run, "note"))
    summary = summary_of("show", done.run)
    assert summary["isolation"] == "separate"
    assert (summary["initial"]["score"], summary["best"]["score"]) == (None, -3)


def test_no_run_begins_from_a_program_that_lacks_a_package(tmp_path):
    folder = openevolve(tmp_path, FORGIVING, "import not_installed\n")
    result = summary_of("run", folder, NATIVE, "--out", tmp_path / "run", status=1)
    assert "No module named 'not_installed'" in result["error"]


def test_openevolves_own_command_line_is_told_to_name_the_folder(tmp_path):
    folder = openevolve(tmp_path)
    result = summary_of("run", folder / "initial_program.py", folder / "evaluator.py", status=2)
    assert "Name the task's folder alone" in result["error"]
