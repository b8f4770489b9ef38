"""python -m benchmarks.scheduler: every scheduler on every family, then each target's verdict."""

import argparse
from collections.abc import Callable
from functools import partial

import numpy as np

from atoll.islands.policies.baselines import BestOfN, Linear, RoundRobin
from atoll.islands.policies.cedar import Cedar
from atoll.islands.policies.gif_mcts import GifMcts
from atoll.islands.policies.tree import Tree
from atoll.islands.policies.worldcoder import WorldCoder
from atoll.islands.policy import Policy, Setting
from benchmarks.scheduler import report
from benchmarks.scheduler.landscapes import FAMILIES, HALVES, settings
from benchmarks.scheduler.rivals import AbMcts, IslandBandit, Uct
from benchmarks.scheduler.simulation import Simulation
from benchmarks.scheduler.timing import decision_times

Builder = Callable[[Setting], Policy]

# Built-in policies have their defaults; the others, the options that did best on the tuning half.
POLICIES: dict[str, Builder] = {
    "tree": Tree,
    "round-robin": RoundRobin,
    "best-of-n": BestOfN,
    "linear": Linear,
    "cedar": Cedar,
    "gif-mcts": GifMcts,
    "worldcoder": WorldCoder,
    "UCB bandit": partial(IslandBandit, exploration=0.01),
    "UCT": partial(Uct, exploration=0.1, width=1),
    "AB-MCTS": partial(AbMcts, prior="beta", ranks=True),
}


def simulate(build: Builder, family: str, half: str, seeds: int) -> report.Runs:
    results = [
        Simulation(build, landscape, f"{landscape} {seed}", report.COMMITS).run()
        for landscape in settings(family, half)
        for seed in range(seeds)
    ]
    return report.Runs(
        curves=np.array([result.curve for result in results]),
        cost=float(np.mean([result.cost for result in results])),
        time=float(np.mean([result.time for result in results])),
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scheduler", description=__doc__)
    parser.add_argument("--seeds", type=int, default=200, help="for each setting of each family")
    parser.add_argument("--half", choices=HALVES, default="reporting")
    args = parser.parse_args()
    if args.seeds < 1:
        parser.error("--seeds must be at least 1")
    print(f"Simulated agents, not LLM results. The {args.half} half, {args.seeds} seeds a setting.")
    results = {
        name: {family: simulate(build, family, args.half, args.seeds) for family in FAMILIES}
        for name, build in POLICIES.items()
    }
    print("\n" + report.quality_table(results) + "\n")
    for met, claim in (*report.targets(results), report.speed_target(decision_times(Tree))):
        print(f"{'met' if met else 'MISSED':<7}{claim}")
    for name in ("cedar", "gif-mcts", "worldcoder"):
        print(f"{name} at 20,000 commits{report.speeds(decision_times(POLICIES[name]))}")


if __name__ == "__main__":
    main()
