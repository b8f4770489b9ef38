"""Small tasks in other tools' formats."""

from textwrap import dedent

from tests.support.task_folders import write
from tests.support.tasks import lab_for

DOUBLE = "def f(x):\n    return 2 * x\n"
LOADING = """
import importlib.util

def load(path):
    spec = importlib.util.spec_from_file_location("program", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
"""
SCORES_F = "def evaluate(path):\n    return {'combined_score': load(path).f(3)}\n"
SHINKA_ARGUMENTS = """
import argparse

parser = argparse.ArgumentParser()
parser.add_argument("--program_path")
parser.add_argument("--results_dir")
parser.add_argument("--scale", type=float, default=1)
options = parser.parse_args()
"""


def openevolve(parent, evaluator=SCORES_F, program=DOUBLE, config=None, files=None):
    """Its evaluator has `load(path)`."""
    texts = {"evaluator.py": LOADING + dedent(evaluator), "initial_program.py": program}
    texts |= {} if config is None else {"config.yaml": config}
    return folder_of(parent, texts | (files or {}))


def shinka(parent, evaluator="", program=DOUBLE, files=None):
    """Its evaluator has `options`."""
    texts = {"evaluate.py": SHINKA_ARGUMENTS + dedent(evaluator), "initial.py": program}
    return folder_of(parent, texts | (files or {}))


def folder_of(parent, texts):
    return write(parent / "theirs", {name: dedent(text) for name, text in texts.items()})


async def score(lab, source=None):
    """Evaluate a program's text, or the starting program."""
    program = lab.task.program if source is None else {lab.task.main_file: dedent(source).encode()}
    return await lab.evaluate(program, "search")


async def started(folder, *overrides, kind="native"):
    """Return the task as it is prepared, and its starting program's evaluation."""
    async with lab_for(folder, kind, *overrides) as lab:
        return lab.task, await score(lab)
