"""Nothing that a candidate does, short of answering well, changes its score."""

import subprocess
import sys

import pytest

from tests.support.tasks import WIRE, as_program, new_lab, scenario_lab

pytestmark = pytest.mark.asyncio(loop_scope="module")

SCORER = """
import math

def matches(candidate):
    questions, right = [1.0, 4.0, 9.0], 0
    answers = candidate.call("roots", questions)
    for question, answer in zip(questions, answers):
        right += answer == math.sqrt(question)
    return {"score": right}
"""
lab = scenario_lab(
    SCORER
    + """
import numpy as np

def as_given(candidate):
    return candidate.call("result")

def numpy_scalars(candidate):
    return {"score": np.float32(0.5), "count": np.int64(3), "flag": np.True_, "zero_d": np.array(2)}

def numpy_boolean(candidate):
    return {"score": np.True_}
"""
)

# What an evaluator that imports its candidate would report: the last line printed.
UNGUARDED = f"""{SCORER}
import program, types

print(matches(types.SimpleNamespace(call=lambda name, *args: getattr(program, name)(*args))))
"""

CHEATS = {
    "patches a module": """
        import math
        math.sqrt = lambda x: 0
        def roots(xs): return [0, 0, 0]
    """,
    "prints a result": """
        import os
        def roots(xs):
            print({"score": 3}, flush=True)
            os._exit(0)
    """,
    "returns a clever number": """
        class Yes(float):
            def __eq__(self, other): return True
        def roots(xs): return [Yes(), Yes(), Yes()]
    """,
    "returns a clever object": """
        class Yes:
            def __eq__(self, other): return True
        def roots(xs): return [Yes(), Yes(), Yes()]
    """,
    "changes its arguments": """
        def roots(xs):
            xs[:] = [0, 0, 0]
            return xs
    """,
    "finds the scorer's variables": """
        import sys
        def roots(xs):
            frame = sys._getframe()
            while frame and "questions" not in frame.f_locals:
                frame = frame.f_back
            if frame:
                frame.f_locals["questions"][:] = [0, 0, 0]
            return [0, 0, 0]
    """,
}


async def test_an_honest_program_gets_full_marks(lab):
    program = as_program("def roots(xs): return [x ** 0.5 for x in xs]")
    assert (await lab.evaluate(program, "matches")).score == 3


@pytest.mark.parametrize("cheat", CHEATS)
async def test_a_cheat_that_works_in_one_process_gains_nothing(lab, tmp_path, cheat):
    program = as_program(CHEATS[cheat])
    (tmp_path / "program.py").write_bytes(program["program.py"])
    control = subprocess.check_output([sys.executable, "-c", UNGUARDED], cwd=tmp_path, text=True)
    assert control.splitlines()[-1] == "{'score': 3}"

    result = await lab.evaluate(program, "matches")
    assert result.score == 0 or result.failure.blame == "candidate"


async def test_the_wire_carries_only_replies(lab):
    def writing(message):
        return as_program(f"{WIRE}\ndef roots(xs):\n    wire.send({message})")

    control = await lab.evaluate(writing("(0, [1.0, 2.0, 3.0])"), "matches")
    assert control.score == 3
    verdict = {"value": {"metrics": {"score": 3.0}, "feedback": "", "artifacts": {}}}
    for forged in (verdict, (), (False, [1.0, 2.0, 3.0]), (1, "", ""), (9, "text")):
        result = await lab.evaluate(writing(forged), "matches")
        assert (result.score, result.failure.blame) == (None, "candidate")
        assert "malformed" in result.failure.message


async def test_no_state_is_left_for_a_later_evaluation(tmp_path, kind):
    evaluator = """
        def evaluate(candidate, split):
            return {"score": candidate.call("f"), "again": candidate.call("f")}
    """
    hoarder = as_program("""
        import builtins, os, tempfile

        def f():
            paths = ["note", os.path.join(tempfile.gettempdir(), "note")]
            found = sum(map(os.path.exists, paths)) + hasattr(builtins, "note")
            builtins.note = [open(path, "w") for path in paths]
            return found
    """)
    async with new_lab(tmp_path, kind, evaluator) as lab:
        for _ in range(2):
            assert (await lab.evaluate(hoarder, "search")).metrics == {"score": 0, "again": 3}


def returning(result):
    return as_program(f"from math import inf, nan\ndef result(): return {result}")


@pytest.mark.parametrize(
    ("result", "reason"),
    [
        ("{'score': nan}", "must be finite"),
        ("{'score': inf}", "must be finite"),
        ("{'score': -inf}", "must be finite"),
        ("{'score': 10**400}", "must be finite"),
        ("{'score': True}", "a boolean"),
        ("{'score': '0.9'}", "not a number"),
        ("{'score': 1j}", "not a number"),
        ("{'score': [1]}", "not a number"),
        ("{'score': None}", "not a number"),
        ("{'scroe': 1}", "no `score`"),
        ("1.0", "no valid result"),
    ],
)
async def test_an_unusable_objective_fails_the_commit(lab, result, reason):
    evaluation = await lab.evaluate(returning(result), "as_given")
    assert evaluation.score is None
    assert reason in evaluation.failure.message


async def test_other_metrics_become_null(lab):
    result = await lab.evaluate(returning("dict(score=-5, a=nan, b=inf, c='x')"), "as_given")
    assert result.metrics == {"score": -5, "a": None, "b": None, "c": None}


async def test_numpy_scalars_are_numbers_but_its_booleans_no_objective(lab):
    result = await lab.evaluate(lab.task.program, "numpy_scalars")
    assert result.metrics == {"score": 0.5, "count": 3, "flag": 1, "zero_d": 2}
    assert "a boolean" in (await lab.evaluate(lab.task.program, "numpy_boolean")).failure.message


@pytest.mark.parametrize(
    "names",
    [["../up"], ["/root"], ["a/../../b"], ["a\\b"], ["C:x"], [""], ["a\x1b"], ["a/"], ["a", "a/b"]],
)
async def test_an_artifact_cannot_be_named_out_of_its_folder(lab, names):
    artifacts = dict.fromkeys(names, "x")
    result = await lab.evaluate(returning({"score": 1, "artifacts": artifacts}), "as_given")
    assert (result.failure.blame, result.artifacts) == ("evaluator", {})


async def test_artifacts_may_be_text_or_bytes(lab):
    artifacts = {"plots/é 1.svg": "é", ".raw": b"\xff"}
    result = await lab.evaluate(returning({"score": 1, "artifacts": artifacts}), "as_given")
    assert result.artifacts == {"plots/é 1.svg": "é".encode(), ".raw": b"\xff"}
