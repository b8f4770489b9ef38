"""Writes a large run quickly, for timing what reads one.

The engine is real. The model is a script in this process, and scores are read off the program
instead of being evaluated in a sandbox.

python -m benchmarks.big_run FOLDER COMMITS [FILES [CHARACTERS_OF_FEEDBACK]]
"""

import asyncio
import json
import re
import sys
import tempfile
from contextlib import asynccontextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from random import Random
from unittest.mock import patch

from atoll.agentsys.engine import launch
from atoll.agentsys.engine.run import Observer
from atoll.agentsys.models.interface import Reply, Request, Response, ToolCall, ToolResult, Usage
from atoll.agentsys.models.tokens import estimate_tokens
from atoll.tasks.loader import load_task
from atoll.tasks.results import Analysis, Evaluation, Failure
from atoll.tasks.task import Task
from benchmarks.toy import program
from tests.support.tasks import write_task

SETTINGS = [
    "model.name=openai/scripted",
    "model.base_url=http://127.0.0.1:1/v1",
    "model.price={input: 3, cached_input: 0.3, output: 15}",
    "model.context_tokens=200000",
    "search.compact_tokens=8000",
    "search.islands=4",
    "splits=[search, validation, test]",
    "budget.usd=null",
]
VALUE = re.compile(r"np\.float64\((-?[\d.]+)\)")


class Script:
    """An agent that analyses once, then commits a program near a slowly rising level."""

    def __init__(self) -> None:
        self._rng = Random(0)
        self._serials = count(1)

    async def complete(self, request: Request) -> Response:
        await asyncio.sleep(0)
        reply = self._reply(request)
        size = 1000 + 300 * len(request.messages)
        return Response(reply, Usage(size, size * 9 // 10, 0, estimate_tokens([reply])))

    async def close(self) -> None:
        pass

    def _reply(self, request: Request) -> Reply:
        serial, last = next(self._serials), request.messages[-1]
        if "no tool call" in last.text and "lab notebook" in last.text:
            return Reply(f"Notebook {serial}: larger constants have scored better so far.")
        if not (isinstance(last, ToolResult) and last.text.startswith("slope")):
            code = f"import numpy as np\nprint('slope', np.gradient(np.arange({serial % 9 + 2})))"
            return Reply("Is it still rising?", (_call(serial, "run_analysis", code=code),))
        value = round(serial**0.3 + self._rng.gauss(0, 0.5), 6)
        notes = "# Tried before.\n" * self._rng.randrange(20)
        calls = (
            _call(serial, "write", path="program.py", content=program(value) + notes),
            _call(serial, "commit", message=f"Move the constant to {value}"),
        )
        return Reply("It is, so the constant can grow.", calls, "The slope was positive.")


def _call(serial: int, name: str, **arguments: str) -> ToolCall:
    return ToolCall(f"{name}_{serial}", name, json.dumps(arguments))


@dataclass
class PaperLab:
    task: Task
    feedback_length: int = 0
    sandbox = "native"
    selects = False

    async def evaluate(self, files, split, ask_model=None) -> Evaluation:
        digits = VALUE.search(files["program.py"].decode())[1]
        words = digits.ljust(self.feedback_length, ".")[: self.feedback_length]
        if digits.endswith("7"):
            error = f"ZeroDivisionError{words}"
            return Evaluation(None, Failure("candidate", error, error))
        score = float(digits) * (1 if split == "search" else 0.99)
        return Evaluation(score, None, {"score": score}, words, seconds=0.01)

    async def analyse(self, code, workspace) -> Analysis:
        return Analysis(True, "slope [1. 1.]", workspace, 0.01)

    async def report(self, *_, **__) -> dict:
        return {}


def _load(folder: Path, commits: int, files: int) -> Task:
    settings = [*SETTINGS, f"budget.commits={commits}"]
    if files == 1:
        return load_task(write_task(folder, program=program(1)), settings)
    sources = {f"src/parts/part_{number}.py": f"N = {number}\n" for number in range(1, files)}
    write_task(folder, files={**sources, "src/program.py": program(1)})
    return load_task(folder, [*settings, f"program={folder / 'src'}"])


def make_run(
    folder: Path,
    commits: int,
    files: int = 1,
    feedback_length: int = 0,
    observer: Observer | None = None,
) -> Path:
    """A folder that already holds a run is left as it is."""
    if (folder / "journal.sqlite").exists():
        return folder

    @asynccontextmanager
    async def paper_lab(task: Task, **_: object):
        yield PaperLab(task, feedback_length)

    with (
        tempfile.TemporaryDirectory() as name,
        patch("atoll.agentsys.engine.sitting.open_lab", paper_lab),
        patch("atoll.agentsys.engine.gateway.connect", lambda _: Script()),
        patch("atoll.agentsys.engine.preflight.Cast.paid", False),  # no waiting for the disk
    ):
        asyncio.run(launch.start(_load(Path(name, "task"), commits, files), folder, observer))
    return folder


if __name__ == "__main__":
    make_run(Path(sys.argv[1]), *map(int, sys.argv[2:]))
