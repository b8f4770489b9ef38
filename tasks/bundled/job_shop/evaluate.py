"""Simulates hidden shops under the candidate's rule and under R1, and compares their tardiness."""

import itertools
import math
import random
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import simulator  # type: ignore[import-not-found]
from numpy.typing import NDArray
from shop import Orders, Scenario, Seed, Shop  # type: ignore[import-not-found]
from simulations import Simulations  # type: ignore[import-not-found]

from atoll import Candidate, Context
from atoll.tasks.runtime.complexity import operation_count

Runs: TypeAlias = NDArray[Any]
"""A `simulator.RUN` for each finished simulation."""
Part: TypeAlias = tuple[slice, slice]
"""Some scenarios, on some seeds."""

# The AgenticEvolve paper's hidden and fresh sets. Validation comes from the run's secret seed.
SEEDS = {"search": 6180339, "test": 2718281}
EXAMPLE = {"warm_up": 0, "jobs": 100}
# Fewer simulations are not worth a core, and more gain little from sharing a message.
SMALLEST_BATCH, LARGEST_BATCH = 5, 16
LEAST_TARDINESS = 1e-4
MOST_OPERATIONS = 40


def prepare(context: Context) -> dict[str, Any]:
    return {"description": f"{context.description}\n{Shop(**context.params).describe()}"}


def evaluate(candidate: Candidate, split: str, context: Context) -> dict[str, Any]:
    shop = Shop(**context.params)
    batched = _runs_example(candidate, Shop(**{**context.params, **EXAMPLE}))
    seeds = _seeds(split, context.seed, shop.replications)
    if split not in SEEDS:
        # A rule that guesses which jobs count, and holds the others back, gains nothing here.
        shop.warm_up += random.Random(context.seed).randint(shop.jobs // 2, shop.jobs)
    parts = _parts(shop, published=split in SEEDS, cores=context.cores)
    work = partial(_compare, shop=shop, seeds=seeds, batched=batched)
    runs, reference = both = np.zeros((2, len(shop.scenarios), len(seeds)), simulator.RUN)
    for part, result in zip(parts, candidate.parallel(work, parts), strict=True):
        both[:, *part] = result

    tardiness, r1_tardiness = ((r["tardiness"] / shop.jobs).mean(axis=1) for r in (runs, reference))
    ratios = tardiness.clip(LEAST_TARDINESS) / r1_tardiness.clip(LEAST_TARDINESS)
    calls = runs["calls"].sum()
    return {
        "tardiness_ratio": np.exp(np.log(ratios).mean()),
        "mean_tardiness": tardiness.mean(),
        "rule_calls": calls,
        "complexity": min(operation_count(candidate.source, "priority") / MOST_OPERATIONS, 1),
        "spt_divergence": runs["calls_not_spt"].sum() / max(calls, 1),
        "feedback": "The ratio in each scenario: " + ", ".join(f"{ratio:.3f}" for ratio in ratios),
    }


def _seeds(split: str, secret: int, count: int) -> list[Seed]:
    if split in SEEDS:
        return list(np.random.default_rng(SEEDS[split]).integers(2**31, size=count).tolist())
    # A seed of the paper's 31 bits could be found by trial from the first arrival time.
    return [(secret, *split.encode(), index) for index in range(count)]


def _parts(shop: Shop, published: bool, cores: int) -> list[Part]:
    """Share the simulations out among the cores.

    A seed's scenarios hold the same jobs, so they never share a process. Where the seed is a
    secret they do not even run at the same time, which halves the calls in a message.
    """
    count, scenarios = shop.replications, shop.scenarios
    groups = math.ceil(count / LARGEST_BATCH)
    if published:
        longest_first = sorted(range(len(scenarios)), key=lambda i: -scenarios[i].utilization)
        rows = [slice(index, index + 1) for index in longest_first]
    else:
        rows, groups = [slice(None)], max(groups, min(cores, count // SMALLEST_BATCH))
    columns = [slice(count * i // groups, count * (i + 1) // groups) for i in range(groups)]
    return list(itertools.product(rows, columns))


def _runs_example(candidate: Candidate, shop: Shop) -> bool:
    """Run the public simulation, and return whether the rule can share a process."""
    busiest = max(shop.scenarios, key=lambda scenario: scenario.utilization)
    with candidate.public():
        return _dispatch(candidate, shop, busiest, [Orders(shop, 0)])[1]


def _compare(
    candidate: Candidate, part: Part, shop: Shop, seeds: list[Seed], batched: bool
) -> Runs:
    """Return the candidate's runs and R1's, by scenario and seed."""
    scenarios, orders = shop.scenarios[part[0]], [Orders(shop, seed) for seed in seeds[part[1]]]
    results = np.zeros((2, len(scenarios), len(orders)), simulator.RUN)
    for scenario, runs, reference in zip(scenarios, *results, strict=True):
        if batched:
            runs[:], batched = _dispatch(candidate, shop, scenario, orders)
        if not batched:
            runs[:] = np.concatenate([_dispatch(candidate, shop, scenario, [o])[0] for o in orders])
        reference[:] = Simulations(shop, scenario, orders).finish_by_r1()
    return results


def _dispatch(
    candidate: Candidate, shop: Shop, scenario: Scenario, orders: list[Orders]
) -> tuple[Runs, bool]:
    """Simulate in one batch. Also return whether its copies of the rule kept to themselves."""
    simulations = Simulations(shop, scenario, orders)
    with candidate.batch("priority", len(orders)) as batch:
        table = simulations.advance()
        while len(table):
            table = simulations.advance(batch.call(table, simulations.counts.tolist()))
        return simulations.runs, batch.independent()
