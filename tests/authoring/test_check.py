import ast

import pytest

from atoll.agentsys.authoring import probes
from atoll.tasks.editable import Editable
from atoll.tasks.loader import load_task
from tests.authoring.test_editing import FOLDER, MARKED, folder_task
from tests.engine.test_tools import COMMIT, write
from tests.support.model_server import ModelServer, Say
from tests.support.runs import NATIVE, atoll, returning, summary_of
from tests.support.sandboxes import sandbox_overrides
from tests.support.tasks import write_task

CAREFUL = """
from atoll import Rejected

def evaluate(candidate, split):
    value = candidate.call("f", 5)
    if not isinstance(value, int | float):
        raise Rejected("Return a number.")
    return {"score": value + len(split), "feedback": "Go higher."}
"""
FORGIVING = """
from atoll import CandidateError

def evaluate(candidate, split):
    try:
        return {"score": -abs(float(candidate.call("f", 5)) - 7)}
    except (CandidateError, TypeError):
        return {"score": 0}
"""
BLIND_TO_NAN = """
def evaluate(candidate, split):
    a, b = candidate.call("f", 5)
    return {"score": -9 if abs(a - 7) > 0.1 or abs(b - 7) > 0.1 else -1}
"""
JUDGED = """
def evaluate(candidate, split, context):
    return {"score": len(context.ask_model(f"Rate {candidate.call('f', 1) + 1}"))}
"""


def checked(task, *words, status=0):
    return summary_of("check", task, NATIVE, *words, status=status)


def scoring(expression):
    return f"import random\ndef evaluate(candidate, split):\n    return {{'score': {expression}}}"


def test_a_sound_task_is_described_in_full(tmp_path, kind):
    files = {"train.csv": "1", "answers.csv": "2", "harness.py": ""}
    spec = {"public": ["train.csv"], "splits": ["search", "test"], "harness": "harness.py"}
    task = write_task(tmp_path / "task", CAREFUL, MARKED, files, **spec)

    found = summary_of("check", task, *sandbox_overrides(kind))

    assert {split: one["score"] for split, one in found["splits"].items()} == {
        "search": 7.5,
        "test": 5.5,
    }
    assert (found["ok"], found["noisy"], found["warnings"]) == (True, False, [])
    assert found["sandbox"] == kind and found["seconds"] > 0
    assert found["access"] == {
        "program": ["program.py"],
        "public": ["train.csv"],
        "exposed": ["harness.py"],
        "hidden": ["answers.csv", "evaluate.py", "task.yaml"],
        "editable": {"program.py": "line 7"},
        "addable": [],
    }
    scores = {probe["program"]: probe["result"]["score"] for probe in found["probes"]}
    assert (scores["is empty"], scores["returns NaN"], scores["returns 1"]) == (None, None, 7)


@pytest.mark.parametrize(
    "is_folder, overrides",
    [
        (False, []),
        (False, ["search.mode=one-shot"]),
        (False, ["search.policy=cedar"]),
        (True, ["editable=[lib]", "search.analyses_per_commit=0"]),
    ],
)
def test_the_prompt_is_the_one_that_a_run_sends(tmp_path, is_folder, overrides):
    task = folder_task(tmp_path) if is_folder else write_task(tmp_path / "task", CAREFUL, MARKED)
    settings = [NATIVE, "search.islands=1", "model.context_tokens=32000", *overrides]
    program = MARKED.replace("y = 1.0", "y = 2.0")
    change = Say(
        f"```\n{program}```", calls=[write("lib/new.py"), write("program.py", program), COMMIT]
    )

    with ModelServer(lambda seen: change) as server:
        words = [task, *settings, "budget.commits=1", *server.overrides("chat")]
        prompt = summary_of("check", *words)["prompt"]
        assert server.requests == []
        atoll("run", *words, "--out", tmp_path / "run")

    first = server.requests[0].body
    assert [one["content"] for one in first["messages"]] == [prompt["system"], prompt["message"]]
    assert [
        {key: tool["function"][key] for key in ("name", "description", "parameters")}
        for tool in first.get("tools", [])
    ] == prompt["tools"]


@pytest.mark.parametrize(
    "evaluator, program, problem",
    [
        (FORGIVING, returning("x"), "is empty, or is gibberish, or returns None"),
        (BLIND_TO_NAN, returning("x, x"), "that returns NaN in the right shape scores better"),
        (scoring(3), returning("x"), "the score may not depend on the program"),
        (CAREFUL, returning("1 / 0"), "fails on search:"),
    ],
)
def test_an_evaluator_that_would_mislead_a_search_is_a_problem(
    tmp_path, evaluator, program, problem
):
    found = checked(write_task(tmp_path / "task", evaluator, program), status=1)

    assert not found["ok"] and problem in found["problems"][0]


def test_a_split_that_fails_is_named_before_a_run_is_spent_on_finding_it(tmp_path):
    evaluator = scoring("candidate.call('f', 5) + {'search': 1}[split]")

    result = atoll("check", write_task(tmp_path, evaluator, splits=["search", "test"]), NATIVE)

    assert result.exit_code == 1
    assert "6 on search, fails on test" in result.output and "KeyError" in result.output


def test_noise_is_measured(tmp_path):
    task = write_task(tmp_path, scoring("candidate.call('f', 50) + random.random()"))

    found = checked(task)

    assert found["noisy"] and len({one["score"] for one in found["repeats"]}) > 1


def test_what_may_be_a_slip_is_a_warning(tmp_path):
    files = {**FOLDER, "lib/part.py": f"{returning('1 / 3')}x = 1  # EVOLVE-BLOCK-START\n"}
    spec = {"editable": ["lib", "scr/*"], "splits": ["search", "test"], "public": ["test.csv"]}
    task = folder_task(tmp_path, files, **spec)
    (task / "test.csv").write_text("1")

    warnings = "\n".join(checked(task, "objective.range=[5, 6]")["warnings"])

    assert "returns 1 scores better" in warnings and "outside objective.range" in warnings
    assert "same on search and test" in warnings and "test.csv is public" in warnings
    assert "'scr/*' matches no file" in warnings and "lib/part.py mentions EVOLVE" in warnings


def test_a_start_that_earns_nothing_may_share_its_score_with_broken_programs(tmp_path):
    found = checked(write_task(tmp_path, scoring("int('sorted' in candidate.source)")))

    assert "Make sure that a good one scores better" in found["warnings"][0]


def test_an_empty_start_may_fail(tmp_path):
    found = checked(write_task(tmp_path, program=""))

    assert "Commit 0 failed" in found["prompt"]["message"]


def test_a_task_with_a_judge_needs_no_key_and_asks_nothing(tmp_path):
    task = write_task(tmp_path, JUDGED)
    with ModelServer(lambda seen: Say("Fine.")) as server:
        keyed = [*server.overrides("chat"), "model.api_key_env=NO_SUCH_KEY"]
        found = checked(task, *keyed)

    reached = {probe["program"] for probe in found["probes"] if probe["result"]["needs_judge"]}
    assert server.requests == [] and found["warnings"] == []
    assert found["splits"]["search"]["needs_judge"]
    assert "returns NaN" in reached and "is empty" not in reached
    assert "`offline` is no LLM" in checked(task)["warnings"][0]


def test_none_of_a_tasks_code_runs_outside_the_sandbox(tmp_path):
    trace = tmp_path / "trace"
    code = f"try:\n    open({str(trace)!r}, 'w')\nexcept OSError:\n    pass\n"
    task = write_task(
        tmp_path / "task",
        code + CAREFUL,
        code + returning("x"),
        {"policy.py": code},
        search={"policy": "policy.py:Mine"},
    )

    found = checked(task, "--trust")

    assert not trace.exists() and "was not loaded" in found["warnings"][0]


@pytest.mark.parametrize(
    "override", ["objective.goal=up", "editable=[other.py]", "features=[speed]", "search.policy=x"]
)
def test_a_wrong_spec_is_status_two(task, override):
    assert override.partition("=")[0] in checked(task, override, status=2)["error"]


def test_a_tasks_words_stay_text_and_its_notices_are_shown(tmp_path):
    spec = {"description": "\x1b[2J [bold]Go[/bold]", "isolation": "shared"}

    output = atoll("check", write_task(tmp_path, **spec), NATIVE).output

    assert "\\x1b[2J [bold]Go[/bold]" in output and "note: This task's evaluator loads" in output
    assert "also evaluate.py, task.yaml" in output


def test_a_built_checkout_with_one_marked_file_offers_no_deleting_and_names_its_binaries(tmp_path):
    files = {"main.py": MARKED, "old.o": "\x7fELF\0"}
    found = checked(folder_task(tmp_path, files, editable=["main.py"], build="true"))

    assert "delete" not in [tool["name"] for tool in found["prompt"]["tools"]]
    assert "delete" not in found["prompt"]["system"]
    assert any("compiled files, such as old.o" in warning for warning in found["warnings"])


def test_probes_parse_each_file_once(task, monkeypatch):
    parsed = []
    monkeypatch.setattr(probes, "parse_python", lambda code: parsed.append(code) or ast.parse(code))
    loaded = load_task(task)

    assert len(list(probes.probes(loaded.program, Editable.of(loaded)))) == 9
    assert len(parsed) == 1
