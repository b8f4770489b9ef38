"""How each tool is set the same job, and the check that it did all of it."""

import json
import sqlite3
from collections.abc import Sequence
from contextlib import closing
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
AS_A_SCRIPT = """
import json, runpy, sys

_, _, path, _, results = sys.argv
score = float(runpy.run_path(path)["f"](1))
for name, verdict in {"metrics": {"combined_score": score}, "correct": {"correct": True}}.items():
    with open(f"{results}/{name}.json", "w") as file:
        json.dump(verdict, file)
"""
# ShinkaEvolve cuts the requests in flight to half the cores or fewer, and no setting stops it.
SHINKA_UNCAPPED = """
from shinka.cli.run import ShinkaEvolveRunner, main

assert hasattr(ShinkaEvolveRunner, "_validate_concurrency_settings")
ShinkaEvolveRunner._validate_concurrency_settings = lambda self, *asked: asked[:3]
main()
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
    _write(files, folder)
    command = ["-m", "openevolve.cli", "initial_program.py", "evaluator.py", "-c", "config.yaml"]
    finished = run_command(command, folder, weigh=weigh)
    scored = finished.output.count("Metrics: combined_score=")
    assert scored == case.candidates, f"{scored} scored:\n{finished.output[-3000:]}"
    return finished


def run_shinka(case: Case, url: str, folder: Path, python: str, weigh: bool) -> Finished:
    """With its defaults, but for whole programs, no embeddings, a quiet log and no cap."""
    config = {
        "max_proposal_jobs": case.in_flight,
        "max_evaluation_jobs": case.in_flight,
        "verbose": False,
        "evo": {
            "llm_models": [f"local/scripted@{url}"],
            "patch_types": ["full"],
            "patch_type_probs": [1],
            "embedding_model": None,
        },
    }
    seed = program(1, numpy=case.replies.numpy)
    files = {
        "initial.py": f"# EVOLVE-BLOCK-START\n{seed}# EVOLVE-BLOCK-END\n",
        "evaluate.py": AS_A_SCRIPT,
        "config.yaml": json.dumps(config),
    }
    _write(files, folder)
    command = ["-c", SHINKA_UNCAPPED, "--task-dir=.", "--results_dir=results"]
    command += ["--config-fname=config.yaml", f"--num_generations={1 + case.candidates}"]
    finished = run_command(command, folder, weigh=weigh, python=python)
    with closing(sqlite3.connect(folder / "results/programs.sqlite")) as database:
        beat_the_seed = "SELECT count(*) FROM programs WHERE correct AND combined_score > 1"
        (scored,) = database.execute(beat_the_seed).fetchone()
    assert scored == case.candidates, f"{scored} scored:\n{finished.output[-3000:]}"
    return finished


def _write(files: dict[str, str], folder: Path) -> None:
    for name, text in files.items():
        (folder / name).write_text(text)
