"""Each tool's conventions for scores, failures and feedback."""

import pytest
import pytest_asyncio

from atoll.tasks.spec import SpecError
from tests.importers.folders import LOADING, folder_of, openevolve, score, shinka, started
from tests.support.tasks import lab_for, shown_to_agent

pytestmark = pytest.mark.asyncio(loop_scope="module")

# The program says what each stage returns.
CASCADE = """
from openevolve.evaluation_result import EvaluationResult
import openevolve

assert not hasattr(openevolve, "OpenEvolve")

def stage(path, number):
    result = load(path).STAGES[number]
    if result == "raise":
        raise KeyError("first line")  # a secret comment
    return EvaluationResult(*result) if isinstance(result, tuple) else result

def evaluate(path): raise NotImplementedError
def evaluate_stage1(path): return stage(path, 0)
async def evaluate_stage2(path): return stage(path, 1)
def evaluate_stage3(path): return stage(path, 2)
"""
SHINKA = """
from shinka.core import run_shinka_eval

def aggregate(results):
    return {
        "combined_score": options.scale * sum(results),
        "public": {"runs": len(results), "board": "a b"},
        "private": {"secret": 8675309},
        "text_feedback": "Try harder.",
        "extra_data": results,
    }

print(run_shinka_eval(
    options.program_path, options.results_dir, "run", 3,
    validate_fn=lambda result: (not result > 100, "too large"), aggregate_metrics_fn=aggregate,
))
"""


def scores(*values):
    return [{"combined_score": value} for value in values]


@pytest_asyncio.fixture(scope="module", loop_scope="module", params=["separate", "shared"])
async def cascade(request, tmp_path_factory):
    config = "evaluator: {cascade_thresholds: [0.5, 0.75]}\ndatabase: {feature_dimensions: [axis]}"
    folder = openevolve(
        tmp_path_factory.mktemp("t"), CASCADE, f"STAGES = {scores(1, 1, 1)}", config
    )
    async with lab_for(folder, "native", f"isolation={request.param}") as lab:
        assert lab.task.spec.isolation == request.param
        yield lambda stages: score(lab, f"nan = float('nan')\nSTAGES = {stages}")


@pytest.mark.parametrize(
    ("stages", "expected"),
    [
        (scores(0.4, 9, 9), 0.4),
        (scores(0.5, 0.7, 9), 0.7),
        (scores(0.5, 0.75, 9), 9),
        (scores("0.25"), 0.25),
        ([{"a": 0.1, "b": 0.3, "axis": 0.1, "flag": False, "name": "x"}], 0.2),
        ([{"axis": 0.3}], 0.3),
        (
            [{"a": 0.2, "flag": True}, {"b": 0.6}],
            0.6,
        ),  # the gate counts the flag, as does the merge
        ([{"combined_score": 0.3, "error": "one case failed"}], 0.3),
    ],
)
async def test_openevolves_score(cascade, stages, expected):
    assert (await cascade(stages)).score == pytest.approx(expected)


@pytest.mark.parametrize(
    ("stages", "reason"),
    [
        ([{"combined_score": 0.0, "error": "Invalid shapes"}], "Invalid shapes"),
        ([{"seconds": 3.0, "error": "Invalid shapes"}], "Invalid shapes"),
        ([({"score": 0.0}, {"error": "no build", "stderr": b"line 3"})], "line 3"),
        ([*scores(0.6), {"combined_score": 0, "error": "late"}], "late"),
        ([*scores(0.6), "raise"], "KeyError: 'first line'"),
        (scores(float("nan")), "must be finite"),
        ([None], "not a dict of metrics"),
    ],
)
async def test_openevolves_failures_are_failures(cascade, stages, reason):
    result = await cascade(stages)
    assert (result.score, result.failure.blame) == (None, "candidate")
    assert reason in shown_to_agent(result)
    assert "secret" not in shown_to_agent(result)


async def test_artifacts_of_every_stage_are_feedback(cascade):
    first = ({"combined_score": 0.6, "a": 1}, {"hint": "go left", "plot.png": b"\0PNG"})
    result = await cascade([first, ({"combined_score": 0.7}, {"log": b"warm"})])
    assert result.feedback == "hint: go left\nlog: warm"
    assert (result.metrics["a"], result.artifacts) == (1, {"plot.png": b"\0PNG"})


@pytest.mark.parametrize("isolation", ["separate", "shared"])
async def test_a_program_that_raises_exits_or_hangs_is_blamed(tmp_path, isolation):
    evaluator = """
    import traceback
    from concurrent.futures import ThreadPoolExecutor

    def evaluate(path):
        try:
            with ThreadPoolExecutor() as pool:
                return {"combined_score": pool.submit(load(path).f).result(600)}  # secret
        except Exception:
            return {"combined_score": 0, "error": traceback.format_exc()}
    """
    folder = openevolve(tmp_path, evaluator, "def f(): return 1", "evaluator: {timeout: 3}")
    async with lab_for(folder, "native", f"isolation={isolation}") as lab:
        for body, words in [
            ("1 / 0", "initial_program.py"),
            ("__import__('os')._exit(0)", "program"),
            ("__import__('time').sleep(600)", "time limit"),
        ]:
            result = await score(lab, f"def f(): {body}")
            assert result.failure.blame == "candidate"
            assert words in shown_to_agent(result)
            assert not any(word in shown_to_agent(result) for word in ("secret", "/tmp", "atoll"))


async def test_an_evaluator_has_its_folder_and_may_write_there(tmp_path):
    evaluator = """
    from pathlib import Path
    import helpers.scale, initial_program

    def evaluate(path):
        here = Path(__file__).resolve().parent
        (here / "logs" / "new.txt").write_text("x")
        offset = int((here / "offset.txt").read_text()) + int(open("offset.txt").read())
        gain = load(path).f(3) / initial_program.f(3)
        return {"combined_score": helpers.scale.BY * gain + offset}
    """
    files = {"helpers/scale.py": "BY = 10", "offset.txt": "1", "logs/old.txt": ""}
    async with lab_for(folder := openevolve(tmp_path, evaluator, files=files), "native") as lab:
        assert (await score(lab, "def f(x): return 4 * x")).score == 22
    assert not (folder / "logs" / "new.txt").exists()


@pytest.mark.parametrize("make", [openevolve, shinka])
async def test_an_evaluator_that_cannot_load_is_reported_at_the_start(tmp_path, make):
    with pytest.raises(SpecError, match="No module named 'not_installed'"):
        await started(make(tmp_path, "import not_installed"))


@pytest.mark.parametrize("isolation", ["separate", "shared"])
async def test_shinkas_results(tmp_path, isolation):
    config = "evo: {use_text_feedback: true}\njob: {extra_cmd_args: {scale: 10}}"
    files = {"shinka.yaml": config, "env.py": "STEP = 1"}
    folder = shinka(tmp_path, SHINKA, "import env\ndef run(seed): return seed * env.STEP", files)
    async with lab_for(folder, "native", f"isolation={isolation}") as lab:
        good = await score(lab)
        invalid = await score(lab, "def run(seed): return 1000")
        endless = await score(lab, "def run(seed): return float('nan')")
    assert good.metrics == {"combined_score": 60, "runs": 3}
    assert good.feedback == "board: a b\n\nTry harder."
    assert b"8675309" in good.artifacts["metrics.json"]
    assert "Validation failed: too large" in invalid.failure.message
    assert "nan" in endless.failure.message
    assert not any("8675309" in shown_to_agent(result) for result in (good, invalid, endless))


async def test_shinka_with_a_program_in_another_language(tmp_path, kind):
    evaluator = """
    import json, pathlib, subprocess, sys
    done = subprocess.run(["sh", options.program_path], capture_output=True)
    results = pathlib.Path(options.results_dir)
    metrics = {"combined_score": float(done.stdout or 99), "text_feedback": "unasked"}
    (results / "metrics.json").write_text(json.dumps(metrics))
    if done.returncode < 2:
        (results / "correct.json").write_text(json.dumps({"correct": not done.returncode}))
    sys.exit(3)
    """
    folder = shinka(tmp_path, evaluator, files={"initial.sh": "echo 4"})
    (folder / "initial.py").unlink()
    async with lab_for(folder, kind) as lab:
        assert lab.task.spec.isolation == "shared"
        start = await score(lab)
        assert (start.score, start.feedback) == (4, "")
        assert [(await score(lab, f"exit {code}")).score for code in (1, 2)] == [None, None]


async def test_agenticevolves_folder(tmp_path):
    config = """
    task: {initial_program: seed.py, evaluator: judge.py, description: Fit it., resources: data/}
    llm: {model: some-model, provider: anthropic}
    evolution: {num_islands: 2, max_commits: 5, max_analyses_per_commit: 0, max_idle_turns: 3}
    map_elites: {features: [complexity], fitness: fit, feature_bins: 4}
    executor: {timeout: 30, sandbox: disabled}
    """
    judge = """
import ast, pathlib

def evaluate(path):
    import program
    assert pathlib.Path(path).name == "program.py"
    nodes = len(ast.parse(pathlib.Path(path).read_text()).body)
    if nodes > 2:
        raise ValueError("too long\\nthe answer is 42")
    x = float(open("data/train.csv").read())
    return {"fit": program.f(x), "complexity": nodes / 10}
"""
    seed = "def f(x): return x + float(open('data/train.csv').read())"
    files = {"config.yaml": config, "judge.py": LOADING + judge, "seed.py": seed}
    async with lab_for(folder_of(tmp_path, files | {"data/train.csv": "2"}), "native") as lab:
        spec = lab.task.spec
        assert (spec.isolation, list(lab.task.public)) == ("separate", ["data/train.csv"])
        assert (spec.budget.commits, spec.search.analyses_per_commit) == (10, 0)
        assert (spec.features, spec.limits.seconds) == ({"complexity": (0, 1)}, 30)
        assert "executor.sandbox" in str(lab.task.notes)
        assert (await score(lab)).metrics == {"fit": 4, "complexity": 0.1}
        assert (await score(lab, "a = 1\nb = 2\nc = 3")).failure.message == "ValueError: too long"


async def test_a_traceback_of_an_exception_group_shows_no_line_of_the_evaluator(tmp_path):
    evaluator = """
    import traceback

    def evaluate(path):
        try:
            try:
                raise KeyError("inner")  # secret
            except KeyError as error:
                raise ExceptionGroup("outer", [error]) from None  # secret
        except Exception:
            return {"combined_score": 1, "error": traceback.format_exc()}
    """
    _, result = await started(openevolve(tmp_path, evaluator), "isolation=shared")
    assert "KeyError: 'inner'" in result.feedback
    assert "secret" not in result.feedback
