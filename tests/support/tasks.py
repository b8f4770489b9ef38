"""Small tasks for tests, written to a folder and opened as a user's would be."""

import json
import re
from contextlib import asynccontextmanager
from textwrap import dedent

import pytest_asyncio

from atoll.tasks.lab import open_lab
from atoll.tasks.loader import load_task
from tests.support.sandboxes import sandbox_overrides

PROGRAM = "def f(x):\n    return x\n"
EVALUATOR = "def evaluate(candidate, split):\n    return {'score': candidate.call('f', 1)}\n"
# The start of a program that gets hold of its own end of the link to the evaluator.
WIRE = """
import sys

frame = sys._getframe()
while "channel" not in frame.f_locals:
    frame = frame.f_back
wire = frame.f_locals["channel"]
"""


def write_task(folder, evaluator=EVALUATOR, program=PROGRAM, files=None, **spec):
    """Write a task that maximises `score`. `spec` replaces or adds keys of task.yaml."""
    spec = {
        "description": "Raise the score.",
        "program": "program.py",
        "evaluator": "evaluate.py",
        "objective": {"metric": "score", "goal": "maximize"},
        **spec,
    }
    texts = {"task.yaml": json.dumps(spec), "evaluate.py": evaluator, "program.py": program}
    for name, text in (texts | (files or {})).items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(dedent(text).lstrip("\n"))
    return folder


def lab_for(task, kind, *overrides, seed=7, **options):
    """Open a lab on a task's folder or a bundled task's name."""
    return open_lab(load_task(task, [*sandbox_overrides(kind), *overrides]), seed=seed, **options)


@asynccontextmanager
async def new_lab(folder, kind, *texts, **spec):
    async with lab_for(write_task(folder, *texts, **spec), kind) as lab:
        yield lab


def as_program(source):
    return {"program.py": dedent(source).lstrip("\n").encode()}


def shown_to_agent(evaluation):
    return f"{evaluation.failure.message if evaluation.failure else ''}\n{evaluation.feedback}"


def scenario_lab(scenarios, **spec):
    """A module's shared lab. Each function in `scenarios` evaluates the split of its name."""
    splits = ["search", *re.findall(r"^def ([a-z]\w*)", scenarios, re.MULTILINE)]
    evaluator = f"{scenarios}\ndef evaluate(candidate, split):\n return globals()[split](candidate)"

    @pytest_asyncio.fixture(scope="module", loop_scope="module")
    async def lab(kind, tmp_path_factory):
        folder = tmp_path_factory.mktemp("task")
        async with new_lab(folder, kind, evaluator, splits=splits, **spec) as lab:
            yield lab

    return lab


def bundled_lab(name):
    """A module's shared lab for a bundled task."""

    @pytest_asyncio.fixture(scope="module", loop_scope="module")
    async def lab(kind):
        async with lab_for(name, kind) as lab:
            yield lab

    return lab
