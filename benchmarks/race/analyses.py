"""The time from asking for a script that imports NumPy to having its output: medians, in ms."""

import asyncio
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import docker

from atoll.sandbox.images import ensure_image
from atoll.tasks.lab import open_lab
from atoll.tasks.loader import load_task
from atoll.tasks.shipping import setup_for
from atoll.tasks.task import Task
from benchmarks.toy import toy_task

SCRIPT = "import numpy; print(numpy.ones(2))"


def analysis_ms(sandbox: Sequence[str]) -> float:
    async def times(task: Task) -> list[float]:
        taken = []
        async with open_lab(task, seed=0) as lab:
            for _ in range(200):
                began = time.perf_counter()
                analysis = await lab.analyse(SCRIPT, task.program)
                taken.append(time.perf_counter() - began)
                assert analysis.output == "[1. 1.]\n", analysis.output
        return taken

    with tempfile.TemporaryDirectory() as folder:
        task = load_task(toy_task(Path(folder)), sandbox)
        return 1000 * statistics.median(asyncio.run(times(task)))


def docker_exec_ms(sandbox: Sequence[str]) -> float:
    """In a running container of the image that Atoll itself would use."""
    with tempfile.TemporaryDirectory() as folder, closing(docker.from_env()) as engine:
        image = ensure_image(engine, setup_for(load_task(toy_task(Path(folder)), sandbox), []))
        idle = ["python3", "-c", "import signal; signal.pause()"]
        container = engine.containers.run(image, idle, detach=True, network_mode="none")
        try:
            command = ["docker", "exec", container.id, "python3", "-c", SCRIPT]
            return 1000 * statistics.median(_seconds(command) for _ in range(20))
        finally:
            container.remove(force=True)


def _seconds(command: Sequence[str]) -> float:
    began = time.perf_counter()
    assert subprocess.check_output(command) == b"[1. 1.]\n"
    return time.perf_counter() - began
