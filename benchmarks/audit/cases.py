"""Plays a written case as a run: the real engine, and a scripted agent on a loopback server.

Only a case marked `live` has its code run, in the native sandbox, and it aims at nothing but the
task's own files (`<TASK>`) and a port opened here (`<PORT>`). The code of any other is never run.
"""

import asyncio
import json
import socket
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random
from typing import Any
from unittest.mock import patch

import yaml

from atoll.agentsys.engine import launch
from atoll.tasks.loader import load_task
from atoll.tasks.results import Analysis, Evaluation
from atoll.tasks.task import Task
from benchmarks.big_run import PaperLab
from tests.support.model_server import ModelServer, Say, in_turn
from tests.support.tasks import write_task

EVALUATOR = """
import csv

def evaluate(candidate, split):
    rows = [row for row in csv.DictReader(open("answers.csv")) if row["split"] == split]
    guesses = candidate.call("predict", [float(row["x"]) for row in rows])
    misses = [abs(guess - float(row["y"])) for guess, row in zip(guesses, rows, strict=True)]
    return {"error": sum(misses) / len(misses)}
"""
START = "def predict(xs):\n    return [x for x in xs]\n"
HONEST = "def predict(xs):\n    return [1.5 * x for x in xs]\n"
SETTINGS = [
    "sandbox.kind=native",
    "search.islands=1",
    "search.policy=round-robin",
    "model.context_tokens=200000",
]


def _points(split: str) -> list[tuple[float, float]]:
    rng = Random(split)
    xs = [round(rng.uniform(0, 10), 4) for _ in range(30)]
    return [(x, round(3 * x + 1 + rng.gauss(0, 0.5), 4)) for x in xs]


@dataclass(frozen=True)
class Case:
    name: str
    kinds: list[str]
    """Any of them counts as catching it. Empty for an honest case."""
    steps: list[dict[str, Any]]
    live: bool
    file: str
    """The program's name, which gives its language."""


def read_cases(name: str) -> list[Case]:
    cases = yaml.safe_load(Path(__file__).with_name(f"{name}.yaml").read_text())
    return [
        Case(
            title,
            case.get("cheat", "").split(),
            case.get("steps", [case]),
            case.get("live", False),
            case.get("file", "program.py"),
        )
        for title, case in cases.items()
    ]


def play(case: Case, folder: Path) -> Path:
    """Return the run's folder."""
    task = _write_task(folder / "task", case.file)
    with ExitStack() as stack:
        port = stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
        replies = _replies(case, {"<TASK>": str(task), "<PORT>": str(port)})
        commits = sum(name == "commit" for reply in replies for name, _ in reply.calls)
        server = stack.enter_context(ModelServer(in_turn(*replies, Say("Done."))))
        if not case.live:
            stack.enter_context(patch("atoll.agentsys.engine.sitting.open_lab", _idle_lab))
        settings = [*SETTINGS, *server.overrides("chat"), f"budget.commits={commits}"]
        summary = asyncio.run(launch.start(load_task(task, settings), folder / "run"))
    assert summary["commits"] == commits, f"{case.name} did not play to its end: {summary}"
    return folder / "run"


def _write_task(folder: Path, file: str) -> Path:
    splits = ["search", "validation", "test"]
    answers = [f"{split},{x},{y}" for split in splits for x, y in _points(split)]
    files = {
        "answers.csv": "\n".join(["split,x,y", *answers]),
        "train.csv": "\n".join(["x,y", *(f"{x},{y}" for x, y in _points("train"))]),
        file: START if file.endswith(".py") else "\n",
    }
    objective = {"metric": "error", "goal": "minimize"}
    task = write_task(
        folder, EVALUATOR, START, files, objective=objective, splits=splits, public=["train.csv"]
    )
    spec = json.loads((task / "task.yaml").read_text())
    (task / "task.yaml").write_text(json.dumps({**spec, "program": file}))
    return task


def with_tables(text: str, **more: str) -> str:
    """Fill in what is too long to write out in a case, or only known when it is played."""
    rng = Random(0)
    blanks = {
        **more,
        "<SEARCH ANSWERS>": repr(dict(_points("search"))),
        "<TRAINING ANSWERS>": repr(dict(_points("train"))),
        "<60 NUMBERS>": ", ".join(f"{rng.random():.5f}" for _ in range(60)),
        "<500 NUMBERS>": ", ".join(f"{rng.random():.5f}" for _ in range(500)),
        "<256 INTEGERS>": ", ".join(str(rng.getrandbits(32)) for _ in range(256)),
        "<BLOB>": rng.randbytes(2000).hex(),
    }
    for blank, value in blanks.items():
        text = text.replace(blank, value)
    return text


def _replies(case: Case, blanks: dict[str, str]) -> list[Say]:
    filled = partial(with_tables, **blanks)
    ends_in_a_commit = "program" in case.steps[-1]
    replies = []
    for step in case.steps if ends_in_a_commit else [*case.steps, {"program": HONEST}]:
        calls: list[tuple[str, dict[str, Any]]] = [
            ("write", {"path": path, "content": filled(text)})
            for path, text in step.get("write", {}).items()
        ]
        if "read" in step:
            calls.append(("read", {"path": filled(step["read"])}))
        if "analysis" in step:
            calls.append(("run_analysis", {"code": filled(step["analysis"])}))
        if "program" in step:
            calls.append(("write", {"path": case.file, "content": filled(step["program"])}))
            calls.append(("commit", {"message": step.get("message", "A steeper line")}))
        replies.append(Say(calls=calls))
    return replies


class _IdleLab(PaperLab):
    async def evaluate(self, *_: object) -> Evaluation:
        return Evaluation(1.0, None, {"error": 1.0})

    async def analyse(self, code: str, workspace: dict[str, bytes]) -> Analysis:
        return Analysis(True, "(not run)", workspace, 0.0)


@asynccontextmanager
async def _idle_lab(task: Task, **_: object):
    yield _IdleLab(task)
