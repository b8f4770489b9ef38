"""Packs hidden sequences with the candidate's rule, showing it one item at a time."""

from typing import Any

import numpy as np
from instances import Instance, Workload, read_or_library  # type: ignore[import-not-found]
from measures import l2_bound  # type: ignore[import-not-found]
from numpy.typing import NDArray

from atoll import Candidate, Context, Rejected
from atoll.tasks.runtime.complexity import operation_count

# The AgenticEvolve paper's hidden and fresh sets. Validation comes from the run's secret seed.
SEEDS = {"search": 864202469, "test": 271828182}
EXAMPLE_ITEMS = 40
# Where the paper's two grid axes reach 1.
MOST_OPERATIONS = 40
MOST_DIVERGENCE = 0.2


def prepare(context: Context) -> dict[str, Any]:
    workload = Workload(**context.params)
    if workload.instances is None:
        return {"description": f"{context.description}\n{workload.describe()}"}
    summary = _summarise(read_or_library(workload.instances))
    return {"description": f"{context.description}\n{summary}", "splits": ["search"]}


def evaluate(candidate: Candidate, split: str, context: Context) -> dict[str, Any]:
    workload = Workload(**context.params)
    if workload.instances is None:
        instances = workload.draw(SEEDS.get(split, [context.seed, *split.encode()]))
        example = workload.draw(0)[0]
    else:
        instances = read_or_library(workload.instances)
        example = _stand_in(instances)
    with candidate.public():
        pack(candidate, Instance(example.capacity, example.items[:EXAMPLE_ITEMS]))
    candidate.restart()

    used, divergent = np.sum([pack(candidate, instance) for instance in instances], axis=0)
    bound = sum(l2_bound(instance.items, instance.capacity) for instance in instances)
    divergence = divergent / sum(len(instance.items) for instance in instances)
    return {
        "excess_percent": 100 * (used - bound) / bound,
        "bins_used": used,
        "lower_bound": bound,
        "complexity": min(operation_count(candidate.source, "priority") / MOST_OPERATIONS, 1),
        "bf_divergence": min(divergence / MOST_DIVERGENCE, 1),
    }


def pack(candidate: Candidate, instance: Instance) -> tuple[int, int]:
    """Return the bins used, and how many items went into a roomier bin than Best Fit's."""
    free = np.full(len(instance.items), instance.capacity, dtype=np.int64)
    divergent = 0
    for item in instance.items:
        feasible = (free >= item).nonzero()[0]
        bins = free[feasible]
        choice = _highest(candidate.call("priority", item, bins), bins)
        divergent += bins[choice] > bins.min()
        free[feasible[choice]] -= item
    return int((free < instance.capacity).sum()), int(divergent)


def _highest(reply: object, bins: NDArray[np.int64]) -> int:
    # These messages reach the agent, so they quote nothing of the reply.
    try:
        scores = np.asarray(reply)
    except ValueError:
        scores = np.asarray(None)
    if scores.dtype.kind not in "biuf" or scores.shape != bins.shape:
        raise Rejected("`priority` must return one real number for each entry of `bins`.")
    choice = int(scores.argmax())
    if scores[choice] != scores[choice]:  # argmax finds a NaN wherever there is one
        raise Rejected("`priority` returned NaN. Look for 0/0, inf - inf or 0 * inf.")
    return choice


def _summarise(instances: list[Instance]) -> str:
    def span(values: list[int]) -> str:
        return f"{min(values)} to {max(values)}" if min(values) < max(values) else str(values[0])

    sizes = [item for instance in instances for item in instance.items]
    return (
        f"The bins have capacity {span([instance.capacity for instance in instances])}. "
        f"There are {len(instances)} sequences of "
        f"{span([len(instance.items) for instance in instances])} items, from the user's file. "
        f"Sizes are whole numbers, {span(sizes)}, with a mean of {np.mean(sizes):.3g} and a "
        f"standard deviation of {np.std(sizes):.2g}."
    )


def _stand_in(instances: list[Instance]) -> Instance:
    """Draw a public example from no more than `_summarise` tells of the hidden instances."""
    smallest = min(min(instance.items) for instance in instances)
    largest = max(max(instance.items) for instance in instances)
    length = max(len(instance.items) for instance in instances)
    items = np.random.default_rng(0).integers(smallest, largest + 1, size=length)
    return Instance(max(instance.capacity for instance in instances), items.tolist())
