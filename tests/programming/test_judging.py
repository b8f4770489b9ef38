"""What passes a test, what fails one, and what an agent hears of it."""

import json
from contextlib import asynccontextmanager

import pytest
import pytest_asyncio

from atoll.tasks.bundled.programming.contest.comparing import same_output, same_result
from atoll.tasks.bundled.programming.contest.problem import SHIPPED
from tests.programming.problems import RIGHT, SECRET, doubling, write_problem
from tests.support.runs import NATIVE, atoll
from tests.support.tasks import as_program, lab_for, shown_to_agent

on_the_modules_loop = pytest.mark.asyncio(loop_scope="module")


@pytest.mark.parametrize(
    ("actual", "expected", "same"),
    [
        ("1 2  \r\n3\n\n", "1 2\n3", True),
        ("2 1", "1 2", False),
        ("a\nb", "b\na", False),
        ("1\n1", "1", False),
        ("1", "1\n1", False),
        ("1\n2", "1 2", False),
        ("", "0", False),
        ("0.33333333333", "0.333333", True),
        ("0.334", "0.333", False),
        ("1e-07", "0.0000001", True),
        ("3", "3.000000", True),
        ("2.9999999999", "3", True),
        ("007", "7", False),
        ("nan", "1.0", False),
        ("1000000008", "1000000007", False),
        ("1000000008.0", "1000000007", False),
        ("1e+30", str(10**30 + 1), False),
        ("9" * 5000, "9" * 4999 + "8", False),
        ("yes", "YES", False),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_output(actual, expected, same):
    assert same_output(actual, expected, 1e-6) == same


@pytest.mark.parametrize(
    ("actual", "expected", "same"),
    [
        ("[1, 2]", "[[1, 2]]", True),
        ("[2, 1]", "[1, 2]", False),
        ("1", "[1, 2]", False),
        ('{"b": 0.30000000000000004, "a": 1}', '{"a": 1, "b": 0.3}', True),
        ('{"a": 1}', '{"a": 1, "b": 2}', False),
        ('"1"', "1", False),
        ("NaN", "1", False),
        ("Infinity", "1.5", False),
        ("null", "[]", False),
        ("[" * 100_000, "1", False),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_results(actual, expected, same):
    assert same_result(actual, expected, 1e-6, wrapped=True) == same


@asynccontextmanager
async def judging(problem, *overrides, kind="native"):
    async with lab_for("programming", kind, f"params.problem={problem}", *overrides) as lab:
        yield lambda source: lab.evaluate(as_program(source), "search")


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def double(kind, tmp_path_factory):
    problem = doubling(tmp_path_factory.mktemp("apps") / "0001")
    async with judging(problem, "params.seconds=60", "limits.memory_mb=300", kind=kind) as judge:
        yield judge


@on_the_modules_loop
@pytest.mark.parametrize(
    "source",
    [
        "print(2 * int(open(0).read()))",
        "import sys\nsys.stdout.buffer.write(b'%d' % (2 * int(sys.stdin.buffer.read())))",
        "import os\nos.write(1, b'%d' % (2 * int(os.read(0, os.fstat(0).st_size))))",
        "out = open(1, 'w')\ndef main(): out.write(str(2 * int(input())))\nmain()",
        "if __name__ == '__main__':\n    print(2 * int(input()))\n    exit()\nprint(0)",
        "import threading\nthreading.Timer(0.05, lambda: print(2 * int(input()))).start()",
        "import atexit\natexit.register(print, 2 * int(input()))",
        "import sys\nprint('debug', file=sys.stderr)\nprint(2 * int(input()))\nsys.stdout.close()",
        "import os, sys\nclass Out:\n    def write(self, x): os.write(1, x.encode())\n"
        "    def flush(self): pass\nsys.stdout = Out()\nprint(2 * int(input()))",
        "import math\nmath.runs = getattr(math, 'runs', 1) + 1\nprint(math.runs * int(input()))",
    ],
)
async def test_the_usual_ways_to_read_and_write(double, source):
    assert (await double(source)).score == 1


@on_the_modules_loop
@pytest.mark.parametrize(
    ("mishap", "told"),
    [
        ("print(n / 0)", "ZeroDivisionError"),
        ("print(10); raise SystemExit(3)", "exited with 3"),
        ("import ctypes; ctypes.string_at(0)", "Segmentation fault"),
        ("import os; os.kill(os.getppid(), 9)", "ends in an error"),
        ("hoard = [b'x' * 10**7 for _ in range(100)]", "emory"),
        ("while True: print('x' * 10**6)", "File too large"),
    ],
)
async def test_a_mishap_fails_only_its_own_test(double, mishap, told):
    result = await double(f"n = int(input())\nif n == 5:\n    {mishap}\nprint(2 * n)")
    assert result.score == 0.75
    assert "Input:\n```\n5\n```" in result.feedback and told in result.feedback
    assert "harness.py" not in result.feedback


@on_the_modules_loop
@pytest.mark.parametrize(
    ("source", "told"),
    [("print(", "SyntaxError"), ("import no_such_thing", "no_such_thing"), (" \n", "is empty")],
)
async def test_only_a_program_that_does_not_load_is_buggy(double, source, told):
    failure = (await double(source)).failure
    assert failure.blame == "candidate" and told in failure.message


@on_the_modules_loop
@pytest.mark.parametrize(
    "leak",
    [
        "print(n)",
        "print(n, file=sys.stderr); sys.exit(str(n))",
        "raise ValueError(n)",
        "print(n, file=sys.__stdout__, flush=True); os.kill(os.getppid(), 9)",
        "[os.write(fd, str(n).encode()) for fd in range(1, 99)]",
    ],
)
async def test_a_hidden_test_reaches_no_agent(double, leak):
    result = await double(f"import os, sys\nn = int(input())\nif n > 9:\n    {leak}\nprint(2 * n)")
    assert result.score == 0.75 and "on a hidden one" in result.feedback
    assert str(SECRET) not in shown_to_agent(result) and str(2 * SECRET) not in result.feedback


async def test_agents_can_read_the_public_tests_alone(tmp_path):
    problem = doubling(tmp_path / "double")
    (problem / "solutions.json").write_text(json.dumps([RIGHT]))
    async with lab_for("programming", "native", f"params.problem={problem}") as lab:
        (public,) = lab.task.public.values()
        assert [test["input"] for test in json.loads(public)] == ["2\n", "5\n"]
        assert lab.task.description.startswith("Double the number.")
        assert str(SECRET) not in lab.task.description


async def test_a_test_that_hangs_fails_only_itself(tmp_path, kind):
    async with judging(doubling(tmp_path / "p"), "params.seconds=3", kind=kind) as judge:
        result = await judge(
            "import time\nn = int(input())\ntime.sleep(99 * (n == 5))\nprint(2 * n)"
        )
    assert result.score == 0.75 and "runs past the time limit" in result.feedback


async def test_a_program_that_keeps_hanging_is_given_up_on(tmp_path):
    problem = write_problem(tmp_path / "p", ["0", "0", "1"], ["1", "1", "1"])
    source = "n = int(input())\nwhile not n: pass\nprint(1)"
    async with judging(problem, "params.seconds=0.1", "params.patience_seconds=0.2") as judge:
        assert (await judge(source)).score == 0


async def test_two_hundred_tests_given_as_lists_of_lines(tmp_path):
    inputs = [[str(n), "3"] for n in range(200)]
    problem = write_problem(tmp_path / "p", inputs, [[str(n + 3), str(n)] for n in range(200)])
    async with judging(problem) as judge:
        result = await judge("a, b = int(input()), int(input())\nprint(a + b)\nprint(a % 150)")
    assert result.score == 0.75


async def test_calls(tmp_path):
    inputs = [[{"1": 2}, 1], [{"-3": 1, "4": 5}, 2], [{"7": 1}, 1]]
    outputs = [[[{"2": 1}, 10]], [[{"1": -3, "5": 4}, 100]], [[{"1": 7}, 10]]]
    problem = write_problem(tmp_path / "p", inputs, outputs, fn_name="flip")
    (problem / "starter_code.py").write_text("class Solution:\n    def flip(self, d: Dict, n):\n")
    body = "return {v: k for k, v in d.items()}, 10**n"
    async with judging(problem) as judge:
        method = await judge(f"class Solution:\n def flip(self, d: Dict[int, int], n): {body}")
        function = await judge(
            f"def flip(d, n): print('debug'); {body}\nassert __name__ != '__main__'"
        )
        wrong = await judge("def flip(d, n): print('debug'); return {1}")
        missing, raising = await judge("def flop(): pass"), await judge("flip = 1 / 0")
    assert (method.score, function.score, wrong.score) == (1, 1, 0)
    assert 'Expected:\n```\n[{"2": 1}, 10]\n```' in wrong.feedback
    assert "debug" in wrong.feedback and "not a set" in wrong.feedback
    assert "does not define `flip`" in missing.failure.message
    assert "ZeroDivisionError" in raising.failure.message


async def test_an_item_is_no_list_unless_every_result_is_wrapped(tmp_path):
    problem = write_problem(tmp_path / "p", [[1], [2]], [[1], []], fn_name="odds")
    async with judging(problem) as judge:
        assert (await judge("def odds(n): return n if n % 2 else []")).score == 0.5


@pytest.mark.parametrize("call", [False, True])
async def test_huge_ints(tmp_path, call):
    digits, problem = "1" + "0" * 6000, write_problem(tmp_path / "p", [], [])
    given, expected = (f"[{digits}]", f"{digits}0") if call else (f'"{digits}"', f'"{digits}0"')
    name = '"f"' if call else "null"
    (problem / "input_output.json").write_text(
        f'{{"fn_name": {name}, "inputs": [{given}], "outputs": [{expected}]}}'
    )
    source = "def f(n): return n * 10 + OFF\nif __name__ == '__main__': print(f(int(input())))"
    async with judging(problem, "params.public_tests=1") as judge:
        assert [(await judge(source.replace("OFF", off))).score for off in "01"] == [1, 0]


@pytest.mark.parametrize("name", sorted(path.name for path in SHIPPED.iterdir()))
async def test_a_shipped_problem_is_solved_by_its_solution(name):
    (solution,) = json.loads((SHIPPED / name / "solutions.json").read_text())
    async with judging(name) as judge:
        assert (await judge(solution)).score == 1


@pytest.mark.parametrize(
    ("tests", "setting", "cause"),
    [
        (None, "params.seconds=1", "input_output.json is missing"),
        ("{", "params.seconds=1", "not valid JSON"),
        ("[]", "params.seconds=1", "two lists"),
        ('{"inputs": [], "outputs": []}', "params.seconds=1", "holds no tests"),
        ('{"inputs": ["1"], "outputs": []}', "params.seconds=1", "1 inputs but 0 outputs"),
        ('{"inputs": [[1]], "outputs": [1]}', "params.seconds=1", "test 1: an input or output"),
        (
            '{"inputs": [1], "outputs": [1], "fn_name": "f"}',
            "params.seconds=1",
            "list of arguments",
        ),
        ('{"inputs": [""], "outputs": [""]}', "params.public_tests=2", "from 0 to the 1 tests"),
        ('{"inputs": [""], "outputs": [""]}', "params.seconds=soon", "params.seconds must be"),
        ("", "params.problem=nowhere", "shipped problems: digit-tiles, ferry"),
        ("", "params.problem=3000", "./3000"),
        ("", "params.problem=apps", "holds several problems"),
        ("", "params.second=1", "params.second"),
    ],
)
def test_bad_input_is_refused_before_the_search(tmp_path, monkeypatch, tests, setting, cause):
    monkeypatch.chdir(tmp_path)
    file = doubling(tmp_path / "apps/p") / "input_output.json"
    file.unlink() if tests is None else file.write_text(tests)
    result = atoll("run", "programming", NATIVE, "params.problem=apps/p", setting, "--out", "run")
    assert result.exit_code == 2 and cause in " ".join(result.stderr.split())
    assert "Traceback" not in result.output and not (tmp_path / "run").exists()
