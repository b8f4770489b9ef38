"""Times each command, as a whole process and from Python, on small and large inputs.

python -m benchmarks.commands runs FOLDER    # runs already in FOLDER/200 and so on are reused
python -m benchmarks.commands tasks [NAME ...]
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import atoll
from atoll.tasks.loader import bundled_tasks
from benchmarks.big_run import make_run

SIZES = (200, 2_000, 20_000)
NATIVE = "sandbox.kind=native"


def seconds(work: Callable[[], object]) -> float:
    """The median of three, or one timing of what takes long."""
    times: list[float] = []
    while len(times) < 3 and sum(times) < 3:
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return median(times)


def command(*words: object) -> None:
    atoll_ = [sys.executable, "-m", "atoll.agentsys.cli"]
    subprocess.run([*atoll_, *map(str, words)], capture_output=True, check=True)


def on_runs(folder: str) -> None:
    runs = [make_run(Path(folder, str(size)), size) for size in SIZES]
    with tempfile.TemporaryDirectory() as out:
        jobs: dict[str, Callable[[Path], object]] = {
            "show": partial(command, "show"),
            "log --commit 100": lambda run: command("log", run, "--commit", 100),
            "log --jsonl": lambda run: command("log", run, "--jsonl"),
            "audit": partial(command, "audit"),
            "export": lambda run: command("export", run, "-o", out),
            "report": lambda run: command("report", run, "-o", Path(out, "run.html")),
            "atoll.open": atoll.open,
            "atoll.open().commits": lambda run: atoll.open(run).commits,
        }
        print(f"{'seconds, by commits':24}", *(f"{size:8,}" for size in SIZES))
        for name, job in jobs.items():
            print(f"{name:24}", *(f"{seconds(partial(job, run)):8.3f}" for run in runs), flush=True)


def on_tasks(*names: str) -> None:
    for words in (["--help"], ["tasks"], ["schema"]):
        print(f"{words[0]:24}{seconds(partial(command, *words)):8.2f}")
    print(f"{'seconds':24}    eval  from Python  of which evaluating")
    for name in names or bundled_tasks():
        results: list[atoll.Evaluation] = []

        def from_python(name: str = name, results: list = results) -> None:
            results.append(atoll.eval(name, sandbox={"kind": "native"}))

        whole, inside = seconds(partial(command, "eval", name, NATIVE)), seconds(from_python)
        print(f"{name:24}{whole:8.2f}{inside:13.2f}{results[-1].seconds:21.2f}", flush=True)


if __name__ == "__main__":
    {"runs": on_runs, "tasks": on_tasks}[sys.argv[1]](*sys.argv[2:])
