"""Atoll and its peers, side by side against one model server, timed as whole processes.

python -m benchmarks.race [--cases ...] [--kinds native docker] [--rounds 3] [--image IMAGE]
[--shinka PYTHON]
"""

import argparse
import os
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from benchmarks.race.analyses import analysis_ms, docker_exec_ms
from benchmarks.race.contenders import Case, run_atoll, run_openevolve, run_shinka
from benchmarks.race.processes import Finished
from benchmarks.race.server import Replies, serving

CASES = {
    "latency": Case("64 in flight, 1 s of latency", 640, 64, Replies(latency=1)),
    "isolated": Case("No latency; NumPy in a process of its own", 1000, 4, Replies(numpy=True)),
    "unisolated": Case("No latency; OpenEvolve scores in its worker", 2000, 4, Replies()),
    "small": Case("As `unisolated`, with its population cut to 50", 2000, 4, Replies(), 50),
    "tokens": Case("As `latency`, streamed a token at a time", 640, 64, Replies(1, chunk_chars=4)),
}
PEERS = ("openevolve", "shinka")
SHINKA_CANDIDATES = 320
"""At most, as the cases' own numbers would take it many minutes."""

Contender = Callable[..., Finished]


class Lap(NamedTuple):
    rate: float
    first_request: float
    peak_mb: float


def lap(case: Case, name: str, contender: Contender, *, weigh: bool = False) -> Lap:
    if name == "shinka":
        case = replace(case, candidates=min(case.candidates, SHINKA_CANDIDATES))
    with tempfile.TemporaryDirectory() as folder, serving(case.replies) as server:
        finished = contender(case, server.url, Path(folder), weigh=weigh)
        first_request = server.first_request.value - finished.began
    return Lap(case.candidates / finished.seconds, first_request, finished.peak_mb)


def race(case: Case, contenders: dict[str, Contender], rounds: int) -> None:
    print(f"\n{case.title}; {case.candidates:,} candidates")
    laps: dict[str, list[Lap]] = {name: [] for name in contenders}
    for _ in range(rounds):  # in turn, so that a slow spell of the machine falls on all
        for name, contender in contenders.items():
            laps[name].append(lap(case, name, contender))
    rates = {name: statistics.median(one.rate for one in own) for name, own in laps.items()}
    for name, own in laps.items():
        ratios = "".join(f"{rates[name] / rates[p]:6.2f}x {p}  " for p in PEERS if p in rates)
        spread = f"({min(own).rate:.1f} to {max(own).rate:.1f})"
        first = statistics.median(one.first_request for one in own)
        print(f"  {name:11}{rates[name]:7.1f}/s {spread:17}{ratios}first request at {first:.2f} s")


def weigh_in(contenders: dict[str, Contender]) -> None:
    """A container's processes are not the command's children, so `docker` is left out."""
    print(f"\nPeak memory (PSS): {CASES['latency'].title}")
    for name in sorted(contenders.keys() - {"docker"}):
        peak_mb = lap(CASES["latency"], name, contenders[name], weigh=True).peak_mb
        print(f"  {name:11}{peak_mb:7.0f} MB")


def introduce_shinka(python: str) -> None:
    script = "from importlib.metadata import version; print(version('shinka-evolve'))"
    release = subprocess.check_output([python, "-c", script], text=True).strip()
    print(f"ShinkaEvolve {release}: at most {SHINKA_CANDIDATES} candidates in any case,", end=" ")
    print("each scored in a process of its own; its cap on requests in flight is lifted")


def main() -> None:
    everything = [*CASES, "memory", "analysis"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=everything, default=everything)
    parser.add_argument("--kinds", nargs="+", default=["native", "docker"])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--image", default=os.environ.get("ATOLL_TEST_IMAGE", "python:3.11-slim"))
    parser.add_argument("--candidates", type=int, help="in place of each case's own number")
    parser.add_argument("--alone", action="store_true", help="leave OpenEvolve out")
    parser.add_argument(
        "--shinka", metavar="PYTHON", type=os.path.abspath, help="one that has `shinka-evolve`"
    )
    options = parser.parse_args()
    sandboxes = {k: [f"sandbox.kind={k}", f"sandbox.image={options.image}"] for k in options.kinds}
    contenders: dict[str, Contender] = {} if options.alone else {"openevolve": run_openevolve}
    if options.shinka:
        contenders["shinka"] = partial(run_shinka, python=options.shinka)
    contenders |= {kind: partial(run_atoll, sandbox=words) for kind, words in sandboxes.items()}
    cores = os.cpu_count()
    print(f"OpenEvolve {version('openevolve')}, {cores} cores, medians of {options.rounds} rounds")
    if options.shinka:
        introduce_shinka(options.shinka)
    for name in options.cases:
        if name == "memory":
            weigh_in(contenders)
        elif name == "analysis":
            print("\nStarting an analysis that imports NumPy")
            if "docker" in sandboxes:
                print(f"  docker exec{docker_exec_ms(sandboxes['docker']):7.1f} ms")
            for kind, words in sandboxes.items():
                print(f"  {kind:11}{analysis_ms(words):7.1f} ms")
        else:
            case = replace(CASES[name], candidates=options.candidates or CASES[name].candidates)
            race(case, contenders, options.rounds)


if __name__ == "__main__":
    main()
