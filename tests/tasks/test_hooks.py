"""Evaluators as ordinary scripts, their context, and `prepare`, `select` and `report`."""

import asyncio

import pytest

from atoll.sandbox.interface import Compartment
from atoll.tasks.lab import open_lab
from atoll.tasks.loader import load_task
from atoll.tasks.results import EvaluatorError, Finalist
from atoll.tasks.shipping import setup_for
from atoll.tasks.spec import SpecError
from tests.support.tasks import EVALUATOR, PROGRAM, as_program, lab_for, new_lab, write_task


async def test_an_evaluator_is_an_ordinary_script(tmp_path, kind):
    evaluator = """
        import asyncio, dataclasses, tempfile
        from pathlib import Path

        import json as shadowed
        from helpers.maths import double

        @dataclasses.dataclass
        class Row:
            value: "int"

        async def evaluate(candidate, split):
            print("chatter " * 10**6)
            Path("scratch.txt").write_text("1")
            with tempfile.TemporaryDirectory() as folder:
                Path(folder, "t").write_text("1")
            paths = [Path("data/y.txt"), Path(__file__).parent / "data/y.txt", Path("scratch.txt")]
            total = sum(Row(int(path.read_text())).value for path in paths)
            total = await asyncio.to_thread(candidate.call, "f", total)
            return {"score": double(total) + shadowed.MINE}

        if __name__ == "__main__":
            raise SystemExit("not as a script")
    """
    files = {
        "helpers/maths.py": "def double(x): return 2 * x",
        "json.py": "MINE = 0.5",
        "data/y.txt": "10",
        "data/x.txt": "",
    }
    async with new_lab(tmp_path, kind, evaluator, files=files, public=["data/x.txt"]) as lab:
        result = await lab.evaluate(lab.task.program, "search")
        assert (result.failure, result.score, result.feedback) == (None, 42.5, "")
        assert (lab.sandbox, lab.selects, await lab.report(lab.task.program)) == (kind, False, {})


async def test_context(tmp_path, kind):
    evaluator = """
        def evaluate(candidate, split, context):
            given = open(context.params["data"]).read()
            reply = context.ask_model("Rate it.")
            return {"score": context.seed, "feedback": f"{split}|{given}|{reply}|{context.initial}"}
    """
    (tmp_path / "given.txt").write_text("mine")
    task = write_task(tmp_path / "task", evaluator, limits={"seconds": 2})

    async def slow_model(prompt):
        await asyncio.sleep(2.5)
        return prompt.upper()

    async def refusing_model(prompt):
        raise PermissionError("over budget")

    async with lab_for(task, kind, f"params.data={tmp_path / 'given.txt'}", seed=99) as lab:
        result = await lab.evaluate(as_program(""), "search", slow_model)
        assert (result.score, result.feedback) == (99, f"search|mine|RATE IT.|{PROGRAM}".rstrip())
        with pytest.raises(PermissionError, match="over budget"):
            await lab.evaluate(as_program(""), "search", refusing_model)
        assert "no model" in (await lab.evaluate(as_program(""), "search")).failure.detail


async def test_prepare_builds_the_task_once(tmp_path, kind):
    evaluator = """
        def prepare(context):
            return {
                "program": context.initial + "K = 3\\n",
                "description": context.description + " Twice.",
                "public": {"data/rows.csv": "1,2", "raw.bin": b"\\xff"},
                "objective": {"metric": "error", "goal": "minimize"},
                "splits": ("search", "test"),
            }

        def evaluate(candidate, split):
            return {"error": candidate.call("f", len(open("data/rows.csv").read()))}
    """
    async with new_lab(tmp_path, kind, evaluator) as lab:
        task = lab.task
        seen = await lab.analyse("print(open('data/rows.csv').read())", {})
    assert seen.output == "1,2\n"
    assert task.program == {"program.py": f"{PROGRAM}K = 3\n".encode()}
    assert task.description == "Raise the score. Twice."
    assert task.public == {"data/rows.csv": b"1,2", "raw.bin": b"\xff"}
    assert (task.spec.objective.goal, task.spec.splits) == ("minimize", ["search", "test"])
    async with open_lab(task, seed=7, prepared=True) as resumed:
        assert resumed.task == task
        assert (await resumed.evaluate(task.program, "test")).score == 3


async def test_private_files_from_prepare_reach_the_evaluator_alone(tmp_path, kind):
    evaluator = """
        def prepare():
            return {"private": {"held/answer.txt": "42"}}

        def evaluate(candidate, split):
            return {"score": int(open("held/answer.txt").read())}
    """
    async with new_lab(tmp_path, kind, evaluator) as lab:
        assert (await lab.evaluate(lab.task.program, "search")).score == 42
        assert "FileNotFoundError" in (await lab.analyse("open('held/answer.txt')", {})).output
    async with open_lab(lab.task, seed=7, prepared=True) as resumed:
        assert (await resumed.evaluate(lab.task.program, "search")).score == 42


def preparing(statement):
    return f"from atoll import Rejected\n{EVALUATOR}def prepare(context):\n    {statement}\n"


@pytest.mark.parametrize(
    ("evaluator", "problem"),
    [
        ("def evaluate(:", "SyntaxError"),
        ("import nowhere", "No module named 'nowhere'"),
        ("import os; os._exit(3)", "status 3"),
        ("def evalute(candidate, split): ...", "must define a function evaluate"),
        ("def evaluate(program_path): ...", r"must take \(candidate, split\)"),
        (preparing("1 / 0"), "(?s)line 5, in prepare.*ZeroDivisionError"),
        (preparing("raise Rejected('params.n is odd.')"), r"^[\w-]+: params\.n is odd\.$"),
        (preparing("return 'text'"), "where a dict belongs"),
        (preparing("return {'pubilc': {}}"), "'pubilc' is not one of"),
        (preparing("return {'public': {'../x': ''}}"), "not a plain relative path"),
        (preparing("return {'program': {'/x.py': ''}}"), "not a plain relative path"),
        (preparing("return {'public': {'program.py': ''}}"), "'program.py' is"),
        (preparing("return {'public': {'program.py/x': ''}}"), "'program.py/x' lies inside"),
        (preparing("return {'public': {'a': ''}, 'private': {'a': ''}}"), "and a private one"),
        (preparing("return {'objective': {'goal': 'up'}}"), "objective.goal"),
        (preparing("return {'splits': ['test']}"), "include search"),
    ],
)
async def test_a_faulty_evaluator_is_refused_at_the_start(tmp_path, evaluator, problem):
    with pytest.raises(SpecError, match=problem):
        async with new_lab(tmp_path, "native", evaluator):
            pass


async def test_select_and_report(tmp_path, kind):
    evaluator = f"""{EVALUATOR}
def select(finalists):
    if len(finalists) == 1:
        return finalists[0].metrics["pick"]
    return min(finalists, key=lambda finalist: (len(finalist.source), -finalist.score))

def report(candidate, context):
    return {{candidate.call("f", "out/table.txt"): str(context.seed)}}
"""

    def finalist(number, source, score, **metrics):
        return Finalist(number, as_program(source), score, metrics)

    async with new_lab(tmp_path, kind, evaluator) as lab:
        assert lab.selects
        field = [finalist(4, "longer", 9), finalist(5, "short", 1), finalist(6, "short", 2)]
        assert await lab.select(field) == 6
        assert await lab.select([finalist(4, "", 1, pick=4)]) == 4
        with pytest.raises(EvaluatorError, match="one of the finalists"):
            await lab.select([finalist(4, "", 1, pick=0)])
        with pytest.raises(EvaluatorError, match=r"(?s)in select.*KeyError"):
            await lab.select([finalist(4, "", 1)])
        with pytest.raises(EvaluatorError, match="Return smaller artifacts"):
            await lab.select([Finalist(4, {}, 1, {}, {"film": bytes(129 << 20)})])

        assert await lab.report(lab.task.program) == {"out/table.txt": b"7"}
        with pytest.raises(EvaluatorError, match="not a plain relative path"):
            await lab.report(as_program("def f(x): return '../' + x"))
        with pytest.raises(EvaluatorError, match="does not define `f`"):
            await lab.report(as_program(""))


def test_only_installed_modules_that_the_task_imports_are_warmed(tmp_path):
    files = {
        "lib/fit.py": "from scipy import optimize\nimport lib.fit",
        "unused.py": "import torch",
        "harness.py": "import program, numba",
    }
    evaluator = "import antigravity, atoll, pip.__main__\nfrom lib import fit"
    task = write_task(tmp_path, evaluator, "import sympy", files, harness="harness.py")
    preload = setup_for(load_task(task), []).preload
    assert {compartment: modules[1:] for compartment, modules in preload.items()} == {
        Compartment.ANALYSIS: ["sympy"],
        Compartment.CANDIDATE: ["numba", "sympy"],
        Compartment.EVALUATOR: ["scipy", "scipy.optimize"],
    }


async def test_artifacts_that_are_too_large_to_send_are_named_as_the_cause(tmp_path, kind):
    evaluator = (
        "def evaluate(c, split):\n return {'score': 1, 'artifacts': {'a': bytes(129 << 20)}}"
    )
    async with new_lab(tmp_path, kind, evaluator) as lab:
        failure = (await lab.evaluate(lab.task.program, "search")).failure
    assert (
        failure.detail == "What evaluate returned cannot be sent: the data is larger than 128 MB."
    )
