"""What an evaluator can do with its candidate."""

from textwrap import indent

import pytest

from tests.support.tasks import WIRE, as_program, new_lab, scenario_lab

pytestmark = pytest.mark.asyncio(loop_scope="module")

lab = scenario_lab(
    """
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from atoll import CandidateError

def plain_data(candidate):
    data = [None, True, 2**70, 1.5, "é", b"\\0", (1, [2]), {"k": {3: 4}}]
    assert candidate.call("echo", *data, name="x") == (tuple(data), {"name": "x"})
    (array,), _ = candidate.call("echo", np.arange(6, dtype="f4").reshape(2, 3))
    assert (array.dtype, array.shape) == ("f4", (2, 3))
    return {"score": array.sum()}

def handles(candidate):
    first, second = candidate.new("Counter", 10), candidate.new("Counter", start=20)
    first.call("add", 1)
    return {"score": first.call("add", 2), "second": second.call("add", 5)}

def handle_after_restart(candidate):
    counter = candidate.new("Counter", 10)
    candidate.restart()
    candidate.new("Counter", 500)
    return {"score": counter.call("add", 1)}

def restart(candidate):
    kept = [candidate.call("tick") for _ in range(3)][-1]
    candidate.restart()
    return {"score": kept, "after": candidate.call("tick")}

def many_restarts(candidate):
    for _ in range(140):
        ticks = candidate.call("tick")
        candidate.restart()
    return {"score": ticks}

def several(candidate):
    copies = [candidate.spawn() for _ in range(3)]
    def work(n):
        return [copies[n].call("tick") for _ in range(10 * (n + 1))][-1]
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(work, range(3))) == [10, 20, 30]
    return {"score": candidate.call("tick")}

def threads_on_one_process(candidate):
    with ThreadPoolExecutor(4) as pool:
        echoed = pool.map(lambda n: candidate.call("echo", n)[0][0], range(200))
    return {"score": sum(n == back for n, back in enumerate(echoed))}

def command(candidate):
    done = candidate.run(["sh", "-c", "tr a-z A-Z > built; echo oops >&2; exit 3"], stdin="hé")
    assert (done.returncode, done.stdout, done.stderr) == (3, "", "oops\\n")
    assert candidate.run(["cat", "built"]).stdout == "Hé"
    assert candidate.run(["cat"], stdin=b"\\xff", text=False).stdout == b"\\xff"
    assert candidate.run([sys.executable, "program.py"]).returncode == 0
    return {"score": candidate.run(["no-such-command"]).returncode}

def source(candidate):
    return {"score": len(candidate.files), "feedback": candidate.source}

def time_limit(candidate):
    try:
        with candidate.time_limit(0.2):
            candidate.call("sleep", 600)
    except CandidateError as error:
        with candidate.time_limit(50):
            return {"score": candidate.call("tick"), "feedback": str(error)}

def after_a_limit(candidate):
    with candidate.time_limit(1):
        candidate.call("tick")
    candidate.call("sleep", 1.2)
    return {"score": candidate.call("tick")}

def random_state(candidate):
    return {"score": candidate.call("draw"), "own": np.random.random()}
"""
)

PROGRAM = as_program("""
    from time import sleep

    import numpy as np

    ticks = 0

    def echo(*args, **kwargs):
        return args, kwargs

    def tick():
        global ticks
        ticks += 1
        return ticks

    def draw():
        return np.random.random()

    class Counter:
        def __init__(self, start):
            self.total = start

        def add(self, amount):
            self.total += amount
            return self.total

    if __name__ == "__main__":
        ticks = 1000
""")


@pytest.mark.parametrize(
    ("scenario", "metrics"),
    [
        ("plain_data", {"score": 15}),
        ("handles", {"score": 13, "second": 25}),
        ("restart", {"score": 3, "after": 1}),
        ("many_restarts", {"score": 1}),
        ("several", {"score": 1}),
        ("threads_on_one_process", {"score": 200}),
        ("command", {"score": 127}),
    ],
)
async def test_scenario(lab, scenario, metrics):
    result = await lab.evaluate(PROGRAM, scenario)
    assert (result.failure, result.metrics) == (None, metrics)


async def test_a_handle_ends_with_its_process(lab):
    result = await lab.evaluate(PROGRAM, "handle_after_restart")
    assert "process had ended before `add`" in result.failure.message


async def test_source_needs_no_loading(lab):
    result = await lab.evaluate({"program.py": b"int main() {}"}, "source")
    assert (result.score, result.feedback) == (1, "int main() {}")


async def test_a_call_over_its_own_limit_costs_only_that_call(lab):
    result = await lab.evaluate(PROGRAM, "time_limit")
    assert result.score == 1
    assert "time limit of 0.2 seconds for `sleep`" in result.feedback


@pytest.mark.parametrize(
    "stalling",
    [
        "wire.link.send(bytes([0, 0, 0, 1]))\nwhile True: wire.link.send(b'x'); time.sleep(0.0005)",
        "wire.send((0, None)); time.sleep(600)",
    ],
    ids=["drips its reply", "stops reading"],
)
async def test_a_limit_covers_the_whole_of_a_call(tmp_path, kind, stalling):
    evaluator = """
        def evaluate(candidate, split):
            with candidate.public(), candidate.time_limit(1):
                candidate.call("f", b"")
                return {"score": candidate.call("f", bytes(10**7))}
    """
    program = f"{WIRE}\nimport time\ndef f(x):\n{indent(stalling, '    ')}"
    async with new_lab(tmp_path, kind, evaluator, program) as lab:
        result = await lab.evaluate(lab.task.program, "search")

    assert "time limit of 1 seconds for `f`" in result.failure.message


async def test_a_limit_ends_with_its_block(lab):
    assert (await lab.evaluate(PROGRAM, "after_a_limit")).score == 2


async def test_each_evaluation_has_fresh_random_state(lab):
    first, second = [(await lab.evaluate(PROGRAM, "random_state")).metrics for _ in range(2)]
    assert len({*first.values(), *second.values()}) == 4


async def test_functions_of_a_folder_program(tmp_path, kind):
    evaluator = """
        def evaluate(candidate, split):
            names = ["f", "pkg.deep:g", "pkg.deep.g"]
            return {"score": sum(candidate.call(name) for name in names)}
    """
    deep = {"pkg/deep.py": b"def g(): return 100"}
    one, two = b"def f(): return 1", b"def f(): return 2"
    files = {"src/main.py": "", "task.yaml": FOLDER_TASK}
    async with new_lab(tmp_path, kind, evaluator, files=files) as lab:
        for top, score in [
            ({"main.py": one, "program.py": two}, 201),
            ({"other.py": one, "program.py": two}, 202),
            ({"my-solver.py": one}, 201),
        ]:
            assert (await lab.evaluate(top | deep, "search")).score == score
        unclear = await lab.evaluate({"a.py": one, "b.py": two}, "search")
    assert "needs a main.py or a program.py" in unclear.failure.message


FOLDER_TASK = """
    description: A folder.
    program: src
    evaluator: evaluate.py
    objective: {metric: score, goal: maximize}
"""


async def test_a_harness_loads_beside_the_program_and_comes_first(tmp_path, kind):
    evaluator = """
        def evaluate(candidate, split):
            return {"score": candidate.call("batch", [1, 2, 3]), "one": candidate.call("f", 4)}
    """
    harness = "import program\n\ndef batch(xs):\n    return sum(map(program.f, xs))\n"
    counting = "seen = []\ndef f(x):\n    seen.append(x)\n    return len(seen)\nbatch = None"
    async with new_lab(
        tmp_path, kind, evaluator, files={"lib/harness.py": harness}, harness="lib/harness.py"
    ) as lab:
        result = await lab.evaluate(as_program(counting), "search")
        broken = await lab.evaluate(as_program("def f(x):\n    return 1 / 0"), "search")
    assert result.metrics == {"score": 6, "one": 4}
    assert "program.py, line 2: return 1 / 0" in broken.failure.message
