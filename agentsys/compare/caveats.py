"""What a reader must know before believing the figures."""

from collections.abc import Container, Iterator, Sequence

from atoll.agentsys.compare.grouping import Group, unlike
from atoll.agentsys.compare.stats import ALPHA, too_few

OFFLINE_CAVEAT = (
    "Runs here used offline, which is a program mutator and not an LLM. "
    "They are no evidence about LLMs."
)


def caveats(groups: Sequence[Group], pooled: Container[str]) -> Iterator[str]:
    if any(run.offline for one in groups for variant in one.variants for run in variant.runs):
        yield OFFLINE_CAVEAT
    for one in groups:
        alone, first = one.task not in pooled, groups[0]
        found = (*(_of_task(one) if alone else ()), *_of_variants(one))
        yield from (f"{one.task}: {caveat}" for caveat in found)
        if alone and one is not first and not (one.example.label and first.example.label):
            yield f"{apart(one, first)}, so their runs are not set against each other."


def apart(one: Group, other: Group) -> str:
    differences = ", ".join(unlike(one.example, other.example)[:5])
    return f"{one.task} differs from {other.task} in {differences}"


def _of_task(one: Group) -> Iterator[str]:
    sizes = sorted(len(variant.runs) for variant in one.variants)
    if len(sizes) == 1:
        yield "all finished runs have the same settings, so there is nothing to set them against."
    elif too_few(*sizes[:2]):
        yield (
            f"too few runs to tell. With {sizes[0]} against {sizes[1]}, no outcome could reach "
            f"p < {ALPHA}; that takes 4 of each."
        )
    if params := [key for key in one.variants[0].settings if key.startswith("params.")]:
        yield f"the variants differ in {', '.join(params)}, which may change what a score means."


def _of_variants(one: Group) -> Iterator[str]:
    for variant in one.variants:
        name, runs = variant.name, variant.runs
        if capped := sum(run.ending == "usd" for run in runs):
            yield f"{capped} of the {len(runs)} runs of {name} ended at their own budget.usd."
        if any(None in run.scores.values() for run in runs):
            yield f"a winner of {name} failed on a split. Tests rank it last; means leave it out."
        if runs[0].offline and len({run.seed for run in runs}) < len(runs):
            yield f"offline runs of {name} share a seed, so they are not independent."
