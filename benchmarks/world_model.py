"""Planning with true models: their returns, and what the sandbox costs.

uv run python -m benchmarks.world_model [--episodes 10] [--repeats 5] [--sandbox native]
"""

import argparse
import asyncio
import io
import statistics
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

from atoll.tasks.bundled.world_model.worlds.model import Model
from atoll.tasks.bundled.world_model.worlds.planners import planner_for
from atoll.tasks.bundled.world_model.worlds.preparing import new_world
from atoll.tasks.bundled.world_model.worlds.returns import Arena, planner_seed
from atoll.tasks.bundled.world_model.worlds.settings import Settings
from tests.support.tasks import as_program, lab_for
from tests.world_model.models import TRUE

ENVIRONMENTS = ("CartPole-v1", "CliffWalking-v0", "Pendulum-v1")
SEED = 0
# Plays one episode as `report` does. The time includes starting the program's process.
TIMER = f"""
import time
from functools import partial
from worlds.preparing import new_world
from worlds.returns import Arena
from worlds.settings import Settings

def evaluate(candidate, split, context):
    settings = Settings(**context.params)
    arena = Arena(partial(new_world, settings), settings, print)
    started = time.perf_counter()
    total = arena.play(arena.with_model(candidate, {SEED}), {SEED}, "")
    return {{"accuracy": total, "seconds": time.perf_counter() - started}}
"""


async def mean_returns(env, kind, episodes):
    """With the model, with the real simulator, and at random."""
    words = f"params.env={env}", "params.plan=true", f"params.plan_episodes={episodes}"
    async with lab_for("world-model", kind, *words) as lab:
        artifacts = await lab.report(as_program(TRUE[env]))
    table = np.loadtxt(io.BytesIO(artifacts["returns.csv"]), delimiter=",", skiprows=1, ndmin=2)
    return table.mean(axis=0)


def in_process(source, settings):
    """The return and the seconds of the timer's episode."""
    arena = Arena(partial(new_world, settings), settings, lambda line: None)
    actions, program = new_world(settings).actions, {}
    started = time.perf_counter()
    exec(source, program)
    model, planner = Model(program["Environment"]()), planner_for(actions, {}, planner_seed(SEED))
    total = arena.play(lambda state: planner.plan(model.starting_at(state)), SEED, "")
    return total, time.perf_counter() - started


async def timings(env, kind, repeats, timer):
    """Seconds in the sandbox and in this process, in alternating pairs."""
    pairs = []
    async with lab_for("world-model", kind, f"params.env={env}", f"evaluator={timer}") as lab:
        for _ in range(repeats):
            boxed = await lab.evaluate(as_program(TRUE[env]), "search")
            total, seconds = in_process(TRUE[env], Settings(**lab.task.spec.params))
            assert boxed.score == total, boxed.failure or "the two played differently"
            pairs.append((boxed.metrics["seconds"], seconds))
    return pairs


async def main(options):
    print("| Environment | Model | Real simulator | Random | In sandbox | In process | Ratio |")
    print("| --- " * 7 + "|")
    with tempfile.TemporaryDirectory() as folder:
        timer = Path(folder, "timer.py")
        timer.write_text(TIMER)
        for env in ENVIRONMENTS:
            returns = await mean_returns(env, options.sandbox, options.episodes)
            pairs = await timings(env, options.sandbox, options.repeats, timer)
            ratios = sorted(boxed / plain for boxed, plain in pairs)
            cells = [
                *(f"{mean:.0f}" for mean in returns),
                *(f"{seconds:.2f} s" for seconds in np.median(pairs, axis=0)),
                f"{statistics.median(ratios):.2f} ({ratios[0]:.2f} to {ratios[-1]:.2f})",
            ]
            print(f"| {env} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=10)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--sandbox", choices=["native", "docker"], default="native")
    asyncio.run(main(parser.parse_args()))
