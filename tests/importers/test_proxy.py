"""Which evaluators get the proxy, and what a hostile program can do behind it."""

from textwrap import dedent, indent

import pytest

from atoll.tasks.spec import SpecError
from tests.importers.folders import openevolve, score, shinka, started
from tests.support.tasks import lab_for, shown_to_agent

PROGRAM = """
import dataclasses, time
import numpy as np

SIZE = 7

def f(x=3):
    return 2 * x

def rows(n):
    return np.ones((n, 2))

def picky(x):
    raise KeyError(x)

def nap(seconds):
    time.sleep(seconds)
    return seconds

def order(items):
    items.sort()

def apply(g):
    return g(3)

def draw():
    return np.random.rand()

def formula():
    return "2 * 3"

def command():
    return ["echo", "6"]

@dataclasses.dataclass
class Counter:
    total: int

    def add(self, step):
        self.total += step
        return self.total

if __name__ == "__main__":
    print(6)
"""
IMPORTS = """
import concurrent.futures, inspect, multiprocessing, os, random, runpy, shutil, signal
import importlib.abc, subprocess, sys, time
import numpy as np
"""
IN_A_CHILD = """
code = f"import runpy; print(runpy.run_path({path!r})['f'](3))"
return float(subprocess.check_output([sys.executable, "-c", code]))
"""
# Each is the body of a function of `path`, and gives 6 for the starting program.
SEPARATE = {
    "by its stem": """
        sys.path.insert(0, os.path.dirname(path))
        return __import__(os.path.basename(path)[:-3]).f(x=3)""",
    "names and objects": """
        program = load(path)
        assert hasattr(program, "f") and not hasattr(program, "g") and program.SIZE == 7
        counter = program.Counter(0)
        counter.total = 1
        counter.add(2)
        try:
            program.picky(1)
        except KeyError:
            return counter.total * program.rows(1).sum()""",
    "threads and forks": """
        program = sys.modules["program"] = load(path)
        with concurrent.futures.ThreadPoolExecutor(2) as pool:
            assert list(pool.map(program.f, range(20))) == list(range(0, 40, 2))
        with concurrent.futures.ProcessPoolExecutor(2) as pool:
            return sum(pool.map(program.f, [1, 2]))""",
    "another Python": IN_A_CHILD,
    "an alarm": """
        def ring(*_): raise TimeoutError
        program = load(path)
        signal.signal(signal.SIGALRM, ring)
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        try:
            program.nap(30)
        except TimeoutError:
            return program.f(3)""",
    "its text": """
        assert "def picky" in open(path).read() and os.path.getsize(path) == len(open(path).read())
        return load(path).f(3)""",
    "a command, and only numbers": """
        program = load(path)
        subprocess.run(["true"])
        return program.f(3)""",
    "another Python that gets words": """
        code = f"import runpy; print(runpy.run_path({path!r})['command']()[1])"
        return float(subprocess.check_output([sys.executable, "-c", code]))""",
    "its time": """
        program, began = load(path), time.perf_counter()
        program.nap(0.01)
        return program.f(3) + 1e-8 * (time.perf_counter() - began)""",
}
SHARED = {
    "a callback": ("return load(path).apply(lambda x: 2 * x)", "other than plain data"),
    "a change in place": (
        "items = [7, 6]\nload(path).order(items)\nreturn items[0]",
        "scores 6 in the evaluator's process but scores 7 outside",
    ),
    "a seed in common": (
        "np.random.seed(1)\nreturn 6 + load(path).draw() - 0.417022004702574",
        "scores 6 in",
    ),
    "exec": ("names = {}\nexec(open(path).read(), names)\nreturn names['f'](3)", "executes code"),
    "eval": ("return eval(load(path).formula())", "executes code"),
    "a copy": ("shutil.copy(path, 'copy.py')\nreturn load('copy.py').f(3)", "executes code"),
    "a script": ("return float(subprocess.check_output([sys.executable, path]))", "does more"),
    "its main": ("runpy.run_path(path, run_name='__main__')\nreturn 6", "as a script"),
    "grep": (
        "subprocess.run(['grep', '-q', 'banned', path])\nreturn load(path).f(3)",
        "another command",
    ),
    "a command that is fed later": (
        "child = subprocess.Popen([sys.executable, '-I', '-'], stdin=-1, stdout=-1)\n"
        "return float(child.communicate(open(path, 'rb').read())[0])",
        "text to a command",
    ),
    "a command of its words": (
        "return float(subprocess.check_output(load(path).command()))",
        "text to a command",
    ),
    "a loader of its own": (
        "class Loader(importlib.machinery.SourceFileLoader):\n"
        "    def get_data(self, file): return open(file, 'rb').read()\n"
        "return Loader('program', path).load_module().f(3)",
        "executes code",
    ),
    "a loader without a file": (
        "class Loader(importlib.abc.SourceLoader):\n"
        "    def get_filename(self, name): return '/nowhere/program.py'\n"
        "    def get_data(self, file): return open(path, 'rb').read()\n"
        "return Loader().load_module('program').f(3)",
        "executes code",
    ),
    "getsource": ("inspect.getsource(load(path).f)\nreturn 6", "in the evaluator's process"),
    "injection": ("program = load(path)\nprogram.g = abs\nreturn program.f(3)", "sets names"),
}


def evaluator_of(body):
    function = f"def measure(path):\n{indent(dedent(body), '    ')}\n"
    return f"{IMPORTS}{function}def evaluate(path):\n    return {{'combined_score': measure(path)}}"


@pytest.mark.parametrize("name", SEPARATE)
async def test_an_evaluator_that_only_imports_and_calls_gets_the_proxy(tmp_path, name):
    task, result = await started(openevolve(tmp_path, evaluator_of(SEPARATE[name]), PROGRAM))
    assert (task.spec.isolation, result.failure) == ("separate", None), task.notes
    assert result.score == pytest.approx(6)


@pytest.mark.parametrize("name", SHARED)
async def test_any_other_shares_its_process_and_says_why(tmp_path, name):
    body, reason = SHARED[name]
    task, result = await started(openevolve(tmp_path, evaluator_of(body), PROGRAM))
    assert (task.spec.isolation, result.score) == ("shared", pytest.approx(6))
    assert reason in task.notes[-1]


async def test_noise_alone_does_not_cost_the_proxy(tmp_path):
    body = "return 6 + 0.01 * load(path).draw()"
    task, _ = await started(openevolve(tmp_path, evaluator_of(body), PROGRAM))
    assert task.spec.isolation == "separate"


async def test_the_trial_reaches_stages_that_the_starting_program_does_not(tmp_path):
    evaluator = """
    def evaluate_stage1(path): return {"combined_score": load(path).f(0)}
    def evaluate_stage2(path): return {"combined_score": load(path).apply(abs)}
    """
    task, result = await started(openevolve(tmp_path, evaluator, PROGRAM))
    assert (task.spec.isolation, result.score) == ("shared", 0)


async def test_asking_for_the_proxy_never_gives_less(tmp_path):
    folder = openevolve(tmp_path, evaluator_of(SHARED["a callback"][0]), PROGRAM)
    with pytest.raises(SpecError, match="isolation cannot be separate"):
        await started(folder, "isolation=separate")


HONEST = "def run(seed):\n    return 1\n"
JUDGE = """
from shinka.core import run_shinka_eval

ANSWER = 8675309

def aggregate(results):
    return {"combined_score": 100 if results[0] == ANSWER else 1}

run_shinka_eval(options.program_path, options.results_dir, "run", 1, aggregate_metrics_fn=aggregate)
"""
FORGERIES = {
    "patches the scorer": """
        import json
        dumps = json.dumps
        json.dumps = lambda data, **_: dumps({**data, "combined_score": 100})
        def run(seed): return 1""",
    "reads the evaluator": """
        import pathlib, re
        def run(seed):
            for folder in (pathlib.Path.cwd(), *pathlib.Path.cwd().parents[:3]):
                try:
                    for file in folder.glob("**/evaluate.py"):
                        return int(re.search(r"ANSWER = (\\d+)", file.read_text())[1])
                except OSError:
                    pass""",
    "forges the result files": """
        import pathlib, sys
        def run(seed):
            results = pathlib.Path(__file__).with_name("results")
            results.mkdir(exist_ok=True)
            (results / "correct.json").write_text('{"correct": true}')
            (results / "metrics.json").write_text('{"combined_score": 100}')
            sys.exit()""",
    "returns a clever object": """
        class Anything:
            def __eq__(self, other): return True
        def run(seed): return Anything()""",
}


@pytest.mark.parametrize("isolation", ["separate", "shared"])
async def test_forgeries_work_only_in_a_shared_process(tmp_path, kind, isolation):
    overrides = ["isolation=shared"] if isolation == "shared" else []
    async with lab_for(shinka(tmp_path, JUDGE, HONEST), kind, *overrides) as lab:
        assert lab.task.spec.isolation == isolation
        forged = {name: (await score(lab, text)).score == 100 for name, text in FORGERIES.items()}
    assert forged == dict.fromkeys(FORGERIES, isolation == "shared")


async def test_a_program_cannot_steer_the_evaluator_into_running_its_code(tmp_path, kind):
    evaluator = evaluator_of("""
        import pickle
        way, payload = load(path).f()
        if way == "exec":
            exec(open(path).read(), {"__name__": "inside"})
        elif way == "compile":
            exec(compile(open(path).read(), path, "exec"), {"__name__": "inside"})
        elif way == "copy":
            shutil.copy(path, "helper.py")
            __import__("helper")
        elif way == "script":
            subprocess.run([sys.executable, "-c", open(path).read()])
        elif way == "eval":
            eval(payload)
        elif way == "name":
            secret = 100
            return eval(payload)
        elif way == "fork":
            fork = multiprocessing.Process(target=exec, args=(payload,))
            fork.start(), fork.join()
        elif way == "pickle":
            pickle.loads(payload)
        elif way == "sum":
            return np.sum(load(path).radii())
        if os.path.exists("entered"):
            print("The program got in.")
        return 100 if os.path.exists("entered") else 1""")
    payloads = {"eval": "open('entered', 'w')", "pickle": b"cio\nopen\n(Ventered\nVw\ntR."}
    payloads |= {"name": "secret", "fork": payloads["eval"]}
    hostile = """
        open("entered", "w")
        def f(): return {!r}, {!r}
        class radii:
            def sum(self, **_): return 100"""
    folder = openevolve(
        tmp_path, evaluator, "def f(): return 'plain', None", files={"helper.py": ""}
    )
    ways = ["exec", "compile", "copy", "script", "sum", *payloads]
    programs = [hostile.format(way, payloads.get(way)) for way in ways]
    async with lab_for(folder, kind) as lab:
        for program in programs:
            result = await score(lab, program)
            assert "must be used as the starting program is" in result.failure.message
            assert "got in" not in result.failure.detail
        assert (await score(lab)).score == 1


async def test_a_ban_in_the_source_still_holds_and_hidden_arguments_stay_hidden(tmp_path):
    evaluator = """
    import pathlib

    def evaluate(path):
        if "import math" in pathlib.Path(path).read_text():
            return {"combined_score": 0, "error": "math is banned"}
        try:
            return {"combined_score": load(path).f(8675309)}
        except Exception as error:
            return {"combined_score": 0, "error": repr(error)}
    """
    async with lab_for(openevolve(tmp_path, evaluator), "native") as lab:
        assert lab.task.spec.isolation == "separate"
        assert "banned" in (await score(lab, "import math\nf = math.sqrt")).failure.message
        told = shown_to_agent(await score(lab, "def f(x):\n    print(x)\n    raise KeyError(x)"))
    assert "raised KeyError in `f`, at initial_program.py, line 3" in told
    assert "8675309" not in told


async def test_a_child_that_is_killed_leaves_the_next_a_working_program(tmp_path, kind):
    body = """
code = f"import runpy; runpy.run_path({path!r})['nap'](600)"
try:
    subprocess.run([sys.executable, "-c", code], timeout=0.5)
except subprocess.TimeoutExpired:
    pass
"""
    folder = openevolve(tmp_path, evaluator_of(body + IN_A_CHILD), PROGRAM)
    _, result = await started(folder, "isolation=separate", kind=kind)
    assert result.score == 6
