"""Score each example of OpenEvolve and ShinkaEvolve with the tool's own code, then with Atoll.

    python benchmarks/peer_tasks.py OPENEVOLVE_CHECKOUT SHINKA_CHECKOUT --python PYTHON

PYTHON has the examples' packages and OpenEvolve's, but neither tool. The tools' own evaluations
run unsandboxed, so the examples that would reach a network are never started.
"""

import argparse
import json
import math
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from atoll.tasks.importers import openevolve, shinka
from atoll.tasks.importers.peer import matching

NEED_A_NETWORK = {
    "llm_prompt_optimization": "a model's API",
    "lm_eval": "a model's API",
    "mlx_metal_kernel_opt": "a model's weights, and Apple hardware",
    "novelty_generator": "a model's API",
    "online_judge_programming": "an online judge",
    "rust_adaptive_sort": "crates to download",
    "sldbench": "a data set to download",
}
NEED_A_PROGRAM = {
    "attention_optimization": "mlir-opt",
    "fortran_heat_diffusion": "gfortran",
    "go_collatz_steps": "go",
    "julia_prime_counting": "julia",
    "r_robust_regression": "Rscript",
    "rtllm": "iverilog",
    "wolfram_gcd_sum": "wolframscript",
}
NEED_FILES = {
    "algotune": "a checkout of AlgoTune",
    "arc_benchmark": "the ARC data set",
    "tsp_tour_minimization": "PyTorch, and its own launcher to make one file of a folder",
}
REPEATS = 4
"""Further scores from the tool, where its first differs from Atoll's."""

OPENEVOLVE = """
import asyncio, json, pathlib, sys
from openevolve.config import Config
from openevolve.evaluator import Evaluator
from openevolve.utils.metrics_utils import get_fitness_score
out, program, config = sys.argv[1:]
config = Config.from_yaml(config)
program = pathlib.Path(program)
evaluator = Evaluator(config.evaluator, "evaluator.py", suffix=program.suffix)
metrics = asyncio.run(evaluator.evaluate_program(program.read_text()))
score = get_fitness_score(metrics, config.database.feature_dimensions)
pathlib.Path(out).write_text(json.dumps(None if "error" in metrics and score <= 0 else score))
"""
# Only the helper is loaded: the package around it imports every model provider's SDK.
SHINKA = """
import importlib, json, os, pathlib, runpy, sys, types
out, program = sys.argv[1:]
for name in ("shinka", "shinka.core", "shinka.utils"):
    sys.modules[name] = types.ModuleType(name)
    sys.modules[name].__path__ = [os.path.join(os.environ["PYTHONPATH"], *name.split("."))]
helper = importlib.import_module("shinka.core.wrap_eval")
sys.modules["shinka.core"].run_shinka_eval = helper.run_shinka_eval
sys.argv = ["evaluate.py", "--program_path", program, "--results_dir", "results"]
runpy.run_path("evaluate.py", run_name="__main__")
read = lambda name: json.loads(pathlib.Path("results", name).read_text())
score = read("metrics.json")["combined_score"] if read("correct.json")["correct"] else None
pathlib.Path(out).write_text(json.dumps(score))
"""


class CannotRun(Exception):
    pass


@dataclass(frozen=True)
class Example:
    tool: str
    checkout: Path
    folder: Path

    @property
    def name(self) -> str:
        return self.folder.relative_to(self.checkout / "examples").as_posix()

    def check_needs(self) -> None:
        top = self.name.partition("/")[0]
        if need := (NEED_A_NETWORK | NEED_FILES).get(top):
            raise CannotRun(f"needs {need}")
        if top in NEED_A_PROGRAM and not shutil.which(NEED_A_PROGRAM[top]):
            raise CannotRun(f"needs {NEED_A_PROGRAM[top]}")

    def own_score(self, python: str, seconds: float) -> float:
        if self.tool == "OpenEvolve":
            files = (
                matching(self.folder, *p)[0] for p in (openevolve.PROGRAMS, openevolve.CONFIGS)
            )
            script, names = OPENEVOLVE, [file.name for file in files]
        else:
            script, names = SHINKA, [matching(self.folder, *shinka.PROGRAMS)[0].name]
        with tempfile.TemporaryDirectory() as scratch:
            out, copy = Path(scratch, "score"), shutil.copytree(self.folder, f"{scratch}/task")
            variables = {"PATH": os.environ["PATH"], "PYTHONPATH": str(self.checkout)}
            variables |= {"HOME": scratch, "OMP_NUM_THREADS": "1", "PYTHONDONTWRITEBYTECODE": "1"}
            _, errors = run([python, "-c", script, str(out), *names], seconds, copy, variables)
            score = json.loads(out.read_text()) if out.exists() else None
        if score is None:
            raise CannotRun(f"fails in its own tool: {errors.strip().splitlines()[-1:]}")
        return float(score)

    def atolls_result(self, python: str, seconds: float) -> dict:
        command = [sys.executable, "-m", "atoll.agentsys.cli", "eval", str(self.folder), "--json"]
        settings = ["sandbox.kind=native", f"sandbox.python={python}", "requirements=[]"]
        output, errors = run([*command, *settings], 8 * seconds)
        apart = (line for line in errors.splitlines() if "cannot be kept apart" in line)
        return {"why": next(apart, "").partition("because ")[2], **json.loads(output)}


def run(command, seconds, folder=None, variables=None) -> tuple[str, str]:
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        command, cwd=folder, env=variables, start_new_session=True, **pipes
    ) as process:
        try:
            return process.communicate(timeout=seconds)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            raise CannotRun(f"takes over {seconds:g} s") from None


def examples(openevolve_checkout: Path, shinka_checkout: Path) -> list[Example]:
    found = []
    for tool, checkout, pattern in [
        ("OpenEvolve", openevolve_checkout.resolve(), "examples/**/evaluator*.py"),
        ("ShinkaEvolve", shinka_checkout.resolve(), "examples/*/evaluate.py"),
    ]:
        found += [Example(tool, checkout, path.parent) for path in sorted(checkout.glob(pattern))]
    return found


def compare(example: Example, python: str, seconds: float) -> tuple[str, str, str]:
    """Return how the scores compare, the isolation, and the figures."""
    try:
        example.check_needs()
        theirs = [example.own_score(python, seconds)]
    except CannotRun as why:
        return "cannot run here", "-", str(why)
    try:
        ours = example.atolls_result(python, seconds)
    except CannotRun as why:
        return "FAILS", "-", str(why)
    if not ours.get("ok"):
        return "FAILS", ours.get("isolation", "-"), repr(ours.get("error"))[:300]
    score, outcome = ours["score"], "same"
    if not math.isclose(score, theirs[0], rel_tol=1e-9, abs_tol=1e-12):
        theirs += [example.own_score(python, 2 * seconds) for _ in range(REPEATS)]
        outcome = "varies in its own tool" if len(set(theirs)) > 1 else "DIFFERS"
    own = " to ".join(f"{value:.10g}" for value in sorted({min(theirs), max(theirs)}))
    return outcome, ours["isolation"], f"{score:.10g} against {own} {ours['why']}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("openevolve", type=Path)
    parser.add_argument("shinka", type=Path)
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--seconds", type=float, default=120, help="for a tool's own evaluation")
    parser.add_argument("--only", default="", help="a pattern for the names of the examples")
    options = parser.parse_args()
    totals: Counter[tuple[str, str, str]] = Counter()
    for example in examples(options.openevolve, options.shinka):
        if re.search(options.only, example.name):
            outcome, isolation, detail = compare(example, options.python, options.seconds)
            totals[example.tool, outcome, isolation] += 1
            print(f"{example.tool} {example.name}: {outcome}, {isolation}: {detail}", flush=True)
    print()
    for (tool, outcome, isolation), count in sorted(totals.items()):
        print(f"{count:3}  {tool:13} {outcome:23} {isolation}")


if __name__ == "__main__":
    main()
