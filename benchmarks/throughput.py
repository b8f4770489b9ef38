"""Commits a second, and the time to start an analysis, in each sandbox.

python -m benchmarks.throughput [--image python:3.11-slim] [--commits 1000]
"""

import argparse
import asyncio
import os
import statistics
import tempfile
import time
from itertools import count
from pathlib import Path

from atoll.tasks.lab import open_lab
from atoll.tasks.loader import load_task
from benchmarks.toy import atoll, program, toy_task
from tests.support.model_server import ModelServer
from tests.support.runs import submit

ROUNDS = 3
ANALYSES = 200


def commit_rates(folder: Path, sandbox: list[str], commits: int) -> tuple[float, float]:
    """Over the whole process, and over the search alone."""
    serials = count(2)
    with ModelServer(lambda seen: submit(program(next(serials))), record=False) as server:
        words = [*sandbox, *server.overrides("chat"), f"budget.commits={commits}"]
        began = time.perf_counter()
        summary = atoll("run", toy_task(folder), "--out", tempfile.mkdtemp(dir=folder), *words)
        seconds = time.perf_counter() - began
    assert (summary["commits"], summary["failed_commits"]) == (commits, 0)
    return commits / seconds, commits / summary["seconds"]


async def analysis_milliseconds(folder: Path, sandbox: list[str]) -> float:
    """The median, from asking for a script that imports NumPy to having its output."""
    times = []
    async with open_lab(load_task(toy_task(folder), sandbox), seed=0) as lab:
        for _ in range(ANALYSES):
            began = time.perf_counter()
            analysis = await lab.analyse("import numpy; print(numpy.ones(2))", lab.task.program)
            times.append(time.perf_counter() - began)
            assert analysis.ok, analysis.output
    return 1000 * statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--image", default=os.environ.get("ATOLL_TEST_IMAGE", "python:3.11-slim"))
    parser.add_argument("--commits", type=int, default=1000)
    parser.add_argument("--kinds", nargs="+", default=["native", "docker"])
    options = parser.parse_args()
    print(f"{options.commits} commits, 3 islands, {os.cpu_count()} cores; medians of {ROUNDS} runs")
    print("sandbox  commits/s, whole process  commits/s, searching   analysis, ms")
    for kind in options.kinds:
        sandbox = [f"sandbox.kind={kind}", f"sandbox.image={options.image}"]
        with tempfile.TemporaryDirectory() as name:
            analysis = asyncio.run(analysis_milliseconds(Path(name), sandbox))
            rates = [commit_rates(Path(name), sandbox, options.commits) for _ in range(ROUNDS)]
        whole, running = map(statistics.median, zip(*rates, strict=True))
        print(f"{kind:8} {whole:24.1f} {running:22.1f} {analysis:13.1f}")


if __name__ == "__main__":
    main()
