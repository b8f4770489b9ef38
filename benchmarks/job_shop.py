"""python -m benchmarks.job_shop: an isolated job-shop evaluation against one in plain Python."""

import argparse
import asyncio
import heapq
import itertools
import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

import numpy as np
import psutil

from atoll.tasks.lab import Lab, open_lab
from atoll.tasks.loader import load_task

TARGET = 3
SEARCH_SEED = 6180339
RULES = {
    "SPT": "def priority(queue, now):\n    return -queue.pt\n",
    "R1": (
        "import numpy as np\n"
        "def priority(queue, now):\n"
        "    slack = np.maximum((queue.due - now) - queue.remaining_work, 0)\n"
        "    return -((2 * queue.pt + (queue.pt * slack) / queue.remaining_work) + queue.winq)\n"
    ),
}
# In the order of `Simulation._row`.
FIELDS = (
    *("pt", "next_pt", "remaining_work", "remaining_ops", "total_work"),
    *("arrival", "due", "queued_since", "winq"),
)
Params = Mapping[str, Any]


@dataclass(slots=True)
class Job:
    number: int
    arrival: float
    due: float
    machines: list[int]
    times: list[int]
    total_work: int
    remaining_work: int
    step: int = 0
    queued_since: float = 0.0


@dataclass(slots=True)
class Machine:
    queue: list[Job] = field(default_factory=list)
    queued_work: int = 0
    busy: bool = False
    busy_until: float = 0.0


def draw_jobs(shop: Params, utilization: float, due_factor: float, seed: int) -> Iterator[Job]:
    rng, clock, numbers = np.random.default_rng(seed), 0.0, itertools.count()
    count = shop["machines"]
    operations = (shop["min_operations"], shop["max_operations"] + 1)
    durations = (shop["min_time"], shop["max_time"] + 1)
    mean_work = (sum(operations) - 1) * (sum(durations) - 1) / 4
    while True:
        gaps = rng.exponential(mean_work / (count * utilization), 500).tolist()
        for gap, length in zip(gaps, rng.integers(*operations, 500).tolist(), strict=True):
            clock += gap
            machines = [int(rng.integers(count))]
            for _ in range(length - 1):
                machines.append((machines[-1] + int(rng.integers(1, count))) % count)
            times = rng.integers(*durations, length).tolist()
            work = sum(times)
            yield Job(next(numbers), clock, clock + due_factor * work, machines, times, work, work)


class Simulation:
    """The paper's shop in plain Python, with the rule called in this process. Tests trust it."""

    def __init__(self, source: str, shop: Params, scenario: Sequence[float], seed: int) -> None:
        module: dict[str, Any] = {}
        exec(source, module)
        self.calls = self.calls_not_spt = 0
        self._rule: Callable[[Any, float], Any] = module["priority"]
        self._utilization = scenario[0]
        self._jobs = draw_jobs(shop, scenario[0], scenario[1], seed)
        self._machines = [Machine() for _ in range(shop["machines"])]
        self._events: list[tuple[float, int, Job, Machine | None]] = []
        self._tickets = itertools.count()
        self.tardiness = self._run(range(shop["warm_up"], shop["warm_up"] + shop["jobs"]))

    def _run(self, measured: range) -> float:
        total, unfinished, events = 0.0, len(measured), self._events
        self._expect_job()
        while unfinished:
            now = events[0][0]
            while events[0][0] == now:
                _, _, job, machine = heapq.heappop(events)
                if machine is None:
                    self._expect_job()
                else:
                    machine.busy = False
                    job.remaining_work -= job.times[job.step]
                    job.step += 1
                if job.step < len(job.times):
                    following = self._machines[job.machines[job.step]]
                    following.queue.append(job)
                    following.queued_work += job.times[job.step]
                    job.queued_since = now
                elif job.number in measured:
                    total += max(0.0, now - job.due)
                    unfinished -= 1
            for machine in self._machines:
                if machine.queue and not machine.busy:
                    self._start(machine, now)
        return total / len(measured)

    def _expect_job(self) -> None:
        job = next(self._jobs)
        heapq.heappush(self._events, (job.arrival, next(self._tickets), job, None))

    def _start(self, machine: Machine, now: float) -> None:
        queue = machine.queue
        place = self._choose(queue, now) if len(queue) > 1 else 0
        job, queue[place] = queue[place], queue[-1]
        queue.pop()
        machine.queued_work -= job.times[job.step]
        machine.busy, machine.busy_until = True, now + job.times[job.step]
        heapq.heappush(self._events, (machine.busy_until, next(self._tickets), job, machine))

    def _choose(self, queue: list[Job], now: float) -> int:
        rows = [self._row(job, now) for job in queue]
        columns = np.array(rows, float).T.copy()
        arrays = dict(zip(FIELDS, columns, strict=True))
        reply = self._rule(SimpleNamespace(utilization=self._utilization, **arrays), now)
        array = np.asarray(reply, float)
        scores = array.tolist()
        if array.shape != (len(queue),) or any(map(math.isnan, scores)):
            raise ValueError("the rule must return one number for each entry")
        place = max(range(len(queue)), key=lambda i: (scores[i], -queue[i].queued_since))
        self.calls += 1
        self.calls_not_spt += rows[place][0] > min(rows)[0]
        return place

    def _row(self, job: Job, now: float) -> tuple[float, ...]:
        times, step = job.times, job.step
        next_pt, winq = 0, 0.0
        if step + 1 < len(times):
            machine = self._machines[job.machines[step + 1]]
            next_pt, winq = times[step + 1], machine.queued_work + max(machine.busy_until - now, 0)
        left = (job.remaining_work, len(times) - step, job.total_work)
        return times[step], next_pt, *left, job.arrival, job.due, job.queued_since, winq


def plain_tardiness(source: str, shop: Params) -> list[float]:
    """Return the rule's mean tardiness in each scenario of the `search` split."""
    seeds = np.random.default_rng(SEARCH_SEED).integers(2**31, size=shop["replications"]).tolist()
    return [
        float(np.mean([Simulation(source, shop, scenario, seed).tardiness for seed in seeds]))
        for scenario in shop["scenarios"]
    ]


def ratio(values: Sequence[float], reference: Sequence[float]) -> float:
    ratios = [max(a, 1e-4) / max(b, 1e-4) for a, b in zip(values, reference, strict=True)]
    return math.exp(sum(map(math.log, ratios)) / len(ratios))


@dataclass(slots=True)
class Cost:
    wall: float = 0.0
    cpu: float = 0.0

    def __str__(self) -> str:
        return f"{self.wall:6.2f} s wall {self.cpu:6.2f} s CPU"


def tree_cpu() -> float:
    """CPU seconds of this process and all its descendants, living or ended."""
    total = 0.0
    for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


@contextmanager
def timed() -> Iterator[Cost]:
    cost, wall, cpu = Cost(), time.perf_counter(), tree_cpu()
    yield cost
    cost.wall, cost.cpu = time.perf_counter() - wall, tree_cpu() - cpu


async def compare(lab: Lab) -> None:
    reference: list[float] = []
    # R1 goes first. The baseline gets its values for nothing, as if they were stored.
    for name in ("R1", "SPT"):
        with timed() as plain:
            values = plain_tardiness(RULES[name], lab.task.spec.params)
        reference = reference or values
        with timed() as isolated:
            result = await lab.evaluate({"program.py": RULES[name].encode()}, "search")
        expected = ratio(values, reference)
        if result.score is None or not math.isclose(result.score, expected, rel_tol=1e-12):
            raise SystemExit(f"{name} should score {expected}, but the result is {result}")
        speed = plain.wall / isolated.wall
        print(f"\n{name}, which scores {result.score:.7f} in both")
        print(f"  plain Python, not isolated  {plain}")
        print(f"  Atoll, isolated             {isolated}")
        verdict = "met" if speed >= TARGET else "MISSED"
        print(f"  {verdict}: {speed:.2f} times as fast, against a target of {TARGET}")


async def measure(overrides: Sequence[str]) -> None:
    task = load_task("job-shop", ["sandbox.kind=native", *overrides])
    wall, cpu = time.perf_counter(), tree_cpu()
    async with open_lab(task, seed=0) as lab:
        start = Cost(time.perf_counter() - wall, tree_cpu() - cpu)
        print(
            f"{lab.sandbox} sandbox, {psutil.cpu_count()} cores, load {psutil.getloadavg()[0]:.1f}"
        )
        if lab.sandbox == "docker":
            print("The container's processes are not ours, so the CPU seconds leave them out.")
        print(f"Starting and compiling, once  {start}")
        await compare(lab)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.job_shop", description=__doc__)
    parser.add_argument("overrides", nargs="*", metavar="key=value", help="as for atoll eval")
    asyncio.run(measure(parser.parse_args().overrides))


if __name__ == "__main__":
    main()
