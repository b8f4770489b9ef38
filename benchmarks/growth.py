"""What a commit costs early and late in one long run, and runs on 256 islands.

python -m benchmarks.growth [COMMITS]
"""

import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import psutil

import atoll
from benchmarks.race.contenders import Case, run_atoll
from benchmarks.race.server import Replies, serving
from benchmarks.toy import toy_task

WINDOW = 200
CROWDS = (
    Case("256 islands, 1 s of latency", 1024, 256, Replies(latency=1)),
    Case(
        "256 islands, each sent 50 tokens a second",
        1024,
        256,
        Replies(chunk_chars=4, chunk_seconds=0.02),
    ),
)


class Reading(NamedTuple):
    commit: int
    cpu: float
    wall: float
    megabytes: float


def long_run(commits: int) -> None:
    """Through the Python API, so that this process is the engine."""
    readings = {}

    def note(event: dict) -> None:
        if event["type"] == "commit" and event["id"] % WINDOW == 0:
            memory = psutil.Process().memory_info().rss / 1e6
            readings[event["id"]] = Reading(event["id"], time.process_time(), time.time(), memory)

    with tempfile.TemporaryDirectory() as name, serving(Replies()) as server:
        atoll.run(
            toy_task(Path(name), numpy=False),
            out=Path(name, "run"),
            model={"name": "openai/scripted", "base_url": server.url, "context_tokens": 200_000},
            search={"islands": 4},
            budget={"commits": commits},
            sandbox={"kind": "native"},
            on_event=note,
            quiet=True,
        )
    marks = [mark for mark in (WINDOW, 1_000, 2_000, 10_000, 20_000) if mark in readings]
    print("commits           engine CPU, ms  commits/s  engine memory, MB")
    for one, other in pairwise(map(readings.get, marks)):
        made = other.commit - one.commit
        cpu, rate = 1000 * (other.cpu - one.cpu) / made, made / (other.wall - one.wall)
        print(
            f"{one.commit:6} to {other.commit:6} {cpu:15.1f} {rate:10.1f} {other.megabytes:18.0f}"
        )


def many_islands(case: Case) -> None:
    with tempfile.TemporaryDirectory() as name, serving(case.replies) as server:
        done = run_atoll(case, server.url, Path(name), ["sandbox.kind=native"], weigh=True)
    print(
        f"{case.title}: {case.candidates / done.seconds:.1f} commits/s, {done.peak_mb:.0f} MB PSS"
    )


if __name__ == "__main__":
    for crowd in CROWDS:
        many_islands(crowd)
    long_run(int(sys.argv[1]) if sys.argv[1:] else 20_000)
