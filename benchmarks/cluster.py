"""How a search scales with the nodes of a Ray cluster, and what a job costs the coordinator.

    python -m benchmarks.cluster

The nodes are real but share this machine, so evaluations sleep. They run in a network namespace
with no route out, which takes root.
"""

import argparse
import asyncio
import json
import sys
import tempfile
from pathlib import Path

import psutil

from tests.cluster.machines import ray_cluster
from tests.support.runs import NATIVE, atoll_process, events_of
from tests.support.tasks import lab_for, write_task

PROGRAM = "def f(x):\n    return 1.5 * x + 2.5 * x * x - 0.25\n" + "# padding\n" * 145
SLEEPING = """
import time

def evaluate(candidate, split, context):
    time.sleep(context.params["seconds"])
    return {"score": candidate.call("f", 1.0)}
"""
ROUNDS = 8
"""Commits for each slot."""


def evaluations_per_second(task: Path, address: str, slots: int) -> float:
    """In a whole search, from the end of its first round to the start of its last."""
    run = task.with_name(f"run-{slots}")
    settings = [f"search.islands={2 * slots}", f"budget.commits={ROUNDS * slots}"]
    words = [NATIVE, f"sandbox.ray={address}", "search.policy=round-robin", *settings]
    with atoll_process("run", task, "--out", run, *words) as process:
        output, _ = process.communicate()
    if process.returncode:
        sys.exit(output)
    done = [event for event in events_of(run, "evaluation") if event["island"] is not None]
    times = [event["time"] for event in done][slots:]
    # Whole rounds, as a round's evaluations end together.
    counted = (len(times) // slots - 2) * slots
    return counted / (times[counted] - times[0])


def cpu_seconds(process: psutil.Process) -> float:
    return sum(process.cpu_times()[:2])


async def cost_of_a_job(task: Path, address: str, at_once: int, jobs: int) -> dict[str, float]:
    """Milliseconds of CPU for each evaluation, in Atoll's process and in its Ray driver."""
    async with lab_for(task, "native", f"sandbox.ray={address}", "params.seconds=0") as lab:

        async def evaluate(times: int) -> None:
            for _ in range(times):
                await lab.evaluate(lab.task.program, "search")

        await asyncio.sleep(15)  # for every node to open
        await asyncio.gather(*(evaluate(3) for _ in range(at_once)))
        me = psutil.Process()
        (driver,) = (one for one in me.children() if "cluster.driver" in " ".join(one.cmdline()))
        parts = {"atoll": me, "driver": driver}
        before = {name: cpu_seconds(process) for name, process in parts.items()}
        await asyncio.gather(*(evaluate(jobs // at_once) for _ in range(at_once)))
        done = jobs // at_once * at_once
        return {
            name: round((cpu_seconds(process) - before[name]) / done * 1000, 2)
            for name, process in parts.items()
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, nargs="+", default=[1, 2, 4, 8])
    parser.add_argument("--cores", type=int, default=4, help="slots on each node")
    parser.add_argument("--seconds", type=float, default=2, help="that an evaluation sleeps")
    parser.add_argument("--jobs", type=int, default=1000, help="to measure the cost of one")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, ray_cluster([Path(folder)]) as cluster:
        task = write_task(
            Path(folder, "task"), SLEEPING, PROGRAM, params={"seconds": options.seconds}
        )
        for nodes in sorted(options.nodes):
            while len(cluster.machines) <= nodes:
                cluster.add(options.cores)
            slots = nodes * options.cores
            rate = evaluations_per_second(task, cluster.address, slots)
            share = rate * options.seconds / slots
            row = {"nodes": nodes, "per_second": round(rate, 2), "of_limit": round(share, 3)}
            print(json.dumps(row), flush=True)
        for at_once in (1, slots):
            cost = asyncio.run(cost_of_a_job(task, cluster.address, at_once, options.jobs))
            print(json.dumps({"jobs_at_once": at_once, "cpu_ms_per_job": cost}), flush=True)


if __name__ == "__main__":
    main()
