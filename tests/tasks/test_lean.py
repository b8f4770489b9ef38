"""What makes an evaluation cheap: servers that hold little, and modules compiled once."""

import pytest

from atoll.tasks.lean import is_lean
from tests.support.tasks import as_program, new_lab

HEAVY = ["numpy", "multiprocessing", "subprocess", "tempfile", "threading"]
EVALUATOR = f"""
    import sys

    def evaluate(candidate, split):
        value, theirs = candidate.call("f")
        ours = [name for name in {HEAVY} if name in sys.modules]
        return {{"score": value, "feedback": f"{{len(ours)}} {{len(theirs)}}"}}
"""


def returning(value, first_line=""):
    loaded = f"[name for name in {HEAVY} if name in sys.modules]"
    return f"{first_line}\nimport sys\ndef f():\n    return {value}, {loaded}\n"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("import math, random as r\nfrom collections.abc import Mapping", True),
        ("from atoll import Rejected\nfrom kit.helper import g\nfrom . import other", True),
        ("import math, numpy as np", False),
        ("def f():\n    from scipy.optimize import linprog", False),
        ("import subprocess", False),
        ("from atoll.tasks.runtime.tables import read", False),
        ("candidate.batch('f', 2)", False),
        ("__import__('numpy')", False),
    ],
)
def test_what_counts_as_lean(source, expected):
    assert is_lean({"main.py": source.encode()}, beside=["kit/helper.py"]) is expected


async def test_each_commit_gets_the_servers_that_it_needs(tmp_path, kind):
    commits = {
        "plain": returning("1"),
        "NumPy": returning("numpy.array(2)", "import numpy"),
        "guessed wrong": returning("numpy.array(3)", "exec('imp' + 'ort numpy')"),
        "plain again": returning("4"),
    }
    async with new_lab(tmp_path, kind, EVALUATOR, commits["plain"]) as lab:
        results = [await lab.evaluate(as_program(text), "search") for text in commits.values()]

    assert [result.score for result in results] == [1, 2, 3, 4]
    assert [results[n].feedback for n in (0, 1, 3)] == ["0 0", "5 5", "0 0"]


async def test_an_evaluators_modules_are_compiled_once(tmp_path, kind):
    evaluator = """
        import sys

        compiled = []
        sys.addaudithook(lambda event, what: event == "compile" and compiled.append(what[1]))
        from kit import helper

        def evaluate(candidate, split):
            return {"score": helper.SCORE, "feedback": repr(compiled)}
    """
    files = {"kit/helper.py": "SCORE = 3", "kit/never_imported.py": "def ("}
    async with new_lab(tmp_path, kind, evaluator, files=files) as lab:
        result = await lab.evaluate(lab.task.program, "search")

    assert (result.score, result.feedback) == (3, "[]")


async def test_an_evaluator_that_prepare_replaces_is_the_one_that_runs(tmp_path):
    evaluator = """
        def prepare():
            new = "def evaluate(candidate, split, context): return {'score': context.cores + 1}"
            return {"private": {"evaluate.py": new}}

        def evaluate(candidate, split):
            return {"score": 1}
    """
    async with new_lab(tmp_path, "native", evaluator) as lab:
        assert (await lab.evaluate(lab.task.program, "search")).score == 2
