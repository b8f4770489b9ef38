"""What makes an evaluation cheap: servers that hold little, and modules compiled once."""

import pytest

from tests.support.tasks import as_program, new_lab

WEIGHT = "['bare', 'NumPy', 'full'][sum(name in sys.modules for name in ('numpy', 'tempfile'))]"
EVALUATOR = f"""
    import sys

    ours = {WEIGHT}

    def evaluate(candidate, split):
        value, theirs = candidate.call("f")
        return {{"score": value, "feedback": f"{{ours}} {{theirs}}"}}
"""


def returning(value, first_line=""):
    return f"import sys\nweight = {WEIGHT}\n{first_line}\ndef f():\n    return {value}, weight\n"


async def servers_of(lab, *programs):
    """The evaluator's and the candidate's, for each program in turn."""
    results = [await lab.evaluate(as_program(text), "search") for text in programs]
    assert [result.score for result in results] == [1] * len(programs)
    return [result.feedback for result in results]


async def test_each_commit_gets_the_servers_that_it_needs(tmp_path, kind):
    wanted = {
        "import math, random as r\nfrom collections.abc import Mapping": "bare bare",
        "from atoll import Rejected": "bare bare",
        "import math, numpy as np": "bare full",
        "def g():\n    from scipy.optimize import linprog": "bare full",
        "import subprocess": "bare full",
        "__import__('numpy')": "bare full",
        "exec('imp' + 'ort numpy')": "bare bare",
    }
    async with new_lab(tmp_path, kind, EVALUATOR, returning(1)) as lab:
        got = await servers_of(lab, *(returning(1, line) for line in wanted))

    assert got == list(wanted.values())


async def test_numpy_comes_without_its_random_numbers_until_they_are_used(tmp_path, kind):
    start = returning(1, "import numpy as np")
    draws = [
        returning(1, line)
        for line in ("import numpy as n\nn.random.rand()", "from numpy import random")
    ]
    async with new_lab(tmp_path, kind, EVALUATOR, start) as lab:
        assert await servers_of(lab, start, *draws) == ["bare NumPy", "bare full", "bare full"]


async def test_an_evaluator_imports_numpy_for_an_array_only_once(tmp_path, kind):
    array = returning("numpy.array(1)", "import numpy")
    async with new_lab(tmp_path, kind, EVALUATOR, array) as lab:
        got = await servers_of(lab, array, array, returning(1))

    assert got == ["bare NumPy", "full NumPy", "bare NumPy"]


async def test_an_evaluator_with_a_clock_never_times_its_own_import_of_numpy(tmp_path, kind):
    array = returning("numpy.array(1)", "import numpy")
    timing = EVALUATOR.replace("import sys", "import sys, time")
    async with new_lab(tmp_path, kind, timing, returning(1)) as lab:
        assert await servers_of(lab, returning(1), array) == ["bare bare", "full full"]


async def test_a_program_is_ready_for_its_evaluators_arrays(tmp_path, kind):
    evaluator = EVALUATOR.replace("import sys", "import sys, numpy")
    async with new_lab(tmp_path, kind, evaluator, returning(1)) as lab:
        assert await servers_of(lab, returning(1)) == ["NumPy NumPy"]


@pytest.mark.parametrize(
    ("line", "files", "expected"),
    [
        ("import numpy, helper", {"helper.py": b"import math"}, "NumPy"),
        ("import helper", {"helper.py": b"import subprocess"}, "full"),
        ("import numpy; numpy.random.rand()", {}, "full"),
        ("import dice", {}, "full"),
        ("pass", {"large.py": b"#" * 200_000}, "full"),
    ],
)
async def test_an_analysis_gets_the_server_that_it_needs(tmp_path, line, files, expected):
    public = {"dice.py": "from numpy.random import rand"}
    async with new_lab(tmp_path, "native", files=public, public=list(public)) as lab:
        analysis = await lab.analyse(f"import sys\nprint({WEIGHT})\n{line}", files)

    assert (analysis.ok, analysis.output) == (True, f"{expected}\n")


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
