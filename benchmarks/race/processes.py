"""Times a whole command, and measures the memory of all that it starts."""

import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

SAMPLE_SECONDS = 0.5


@dataclass(frozen=True)
class Finished:
    began: float
    seconds: float
    peak_mb: float
    """Proportional set size, so that a page which processes share counts once. 0 if not asked."""
    output: str


def run_command(
    command: Sequence[object], folder: Path, *, weigh: bool = False, python: str = sys.executable
) -> Finished:
    """Weighing takes CPU from the command, so a weighed run's time is not reported."""
    log, peak, began = folder / "output.txt", 0, time.time()
    with log.open("w") as file:
        words = [python, *map(str, command)]
        process = subprocess.Popen(words, cwd=folder, stdout=file, stderr=subprocess.STDOUT)
        while weigh and process.poll() is None:
            peak = max(peak, _weight(process.pid))
            time.sleep(SAMPLE_SECONDS)
        status = process.wait()
    seconds = time.time() - began
    if status:
        sys.exit(f"{words} failed:\n{log.read_text()[-3000:]}")
    return Finished(began, seconds, peak / 1e6, log.read_text())


def _weight(pid: int) -> int:
    total = 0
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        for process in [root, *root.children(recursive=True)]:
            with suppress(psutil.Error):
                total += process.memory_full_info().pss
    return total
