"""Evaluating one program, outside any run."""

import secrets
from dataclasses import dataclass
from pathlib import Path

from atoll.agentsys.journal.folder import write_files, writing_to
from atoll.tasks.lab import open_lab
from atoll.tasks.loader import read_program
from atoll.tasks.results import Evaluation
from atoll.tasks.task import Task


@dataclass(frozen=True, slots=True)
class Scored:
    task: Task
    """As its evaluator prepared it."""
    sandbox: str
    evaluation: Evaluation


async def evaluate(
    task: Task, program: Path | None = None, split: str = "search", out: Path | None = None
) -> Scored:
    """Score `program`, or the task's own, and write its artifacts to `out`."""
    files = read_program(task, program) if program else None
    async with open_lab(task, seed=secrets.randbits(63)) as lab:
        evaluation = await lab.evaluate(lab.task.program if files is None else files, split)
    if out:
        with writing_to(out):
            write_files(out, evaluation.artifacts)
    return Scored(lab.task, lab.sandbox, evaluation)
