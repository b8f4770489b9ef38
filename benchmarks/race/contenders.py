"""How each tool is set the same job, and the check that it did all of it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.race.processes import Finished, run_command
from benchmarks.race.server import Replies
from benchmarks.toy import program, toy_task

IN_THE_WORKER = """
import runpy

def evaluate(path):
    return {"combined_score": float(runpy.run_path(path)["f"](1))}
"""
IN_A_PROCESS = """
import subprocess, sys

def evaluate(path):
    script = f"import runpy; print(runpy.run_path({path!r})['f'](1))"
    return {"combined_score": float(subprocess.check_output([sys.executable, "-c", script]))}
"""


@dataclass(frozen=True)
class Case:
    title: str
    candidates: int
    in_flight: int
    replies: Replies
    population: int = 1000
    """OpenEvolve's, and its default. It copies all of them for each candidate."""


def run_atoll(case: Case, url: str, folder: Path, sandbox: Sequence[str], weigh: bool) -> Finished:
    """With its default policy, mode, journal and compaction."""
    settings = [
        "model.name=openai/scripted",
        f"model.base_url={url}",
        "model.context_tokens=200000",
        f"search.islands={case.in_flight}",
        f"budget.commits={case.candidates}",
    ]
    task = toy_task(folder, numpy=case.replies.numpy)
    command = ["-m", "atoll.agentsys.cli", "run", task, *settings, *sandbox, "--json"]
    finished = run_command(command, folder, weigh=weigh)
    summary = json.loads(next(line for line in finished.output.splitlines() if line[:1] == "{"))
    assert (summary["commits"], summary["failed_commits"]) == (case.candidates, 0), summary
    return finished


def run_openevolve(case: Case, url: str, folder: Path, weigh: bool) -> Finished:
    """With its defaults, but for whole programs in place of diffs and no checkpoints on the way."""
    config = {
        "max_iterations": case.candidates,
        "checkpoint_interval": case.candidates,
        "diff_based_evolution": False,
        "llm": {"api_base": url, "api_key": "unused", "models": [{"name": "scripted"}]},
        "database": {"population_size": case.population, "archive_size": case.population // 10},
        "evaluator": {"parallel_evaluations": case.in_flight, "cascade_evaluation": False},
    }
    files = {
        "initial_program.py": program(1, numpy=case.replies.numpy),
        "evaluator.py": IN_A_PROCESS if case.replies.numpy else IN_THE_WORKER,
        "config.yaml": json.dumps(config),
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    command = ["-m", "openevolve.cli", "initial_program.py", "evaluator.py", "-c", "config.yaml"]
    finished = run_command(command, folder, weigh=weigh)
    scored = finished.output.count("Metrics: combined_score=")
    assert scored == case.candidates, f"{scored} scored:\n{finished.output[-3000:]}"
    return finished
