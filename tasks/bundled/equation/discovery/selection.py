"""Picks the simplest equation that the held-out rows cannot tell from the best."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .dataset import Dataset
from .expression import PARAM, Node, indices, size
from .fitting import Fit
from .pruning import prune
from .scoring import FITTED, measure
from .significance import Yardstick


class Entry(NamedTuple):
    """A finalist's equation, pruned."""

    commit: int
    fitted: Fit
    size: int
    nmse: float
    written_size: float


def judging_split(dataset: Dataset) -> str:
    return "validation" if "validation" in dataset.splits else "search"


def select(finalists: Sequence[Any]) -> int:
    dataset = Dataset.load()
    split, field = judging_split(dataset), entries(finalists, dataset)
    best = min(field, key=lambda entry: entry.nmse)
    yardstick = Yardstick(best.fitted, dataset.rows(split), trained_on=split == "search")
    return min((entry for entry in field if yardstick.accepts(entry.fitted)), key=_rank).commit


def entries(finalists: Sequence[Any], dataset: Dataset) -> list[Entry]:
    split, train = judging_split(dataset), dataset.rows("search")

    def entry(finalist: Any) -> Entry:
        tree, params = json.loads(finalist.artifacts[FITTED])
        fitted = Fit(_node(*tree), np.array(params))
        fitted = prune(fitted, train) if split == "search" else fitted
        nmse = measure(fitted, dataset.rows(split), train)["nmse"]
        written = finalist.metrics.get("written_size", finalist.metrics["size"])
        return Entry(finalist.id, fitted, size(fitted.equation), nmse, written)

    return list(map(entry, finalists))


def front(field: Sequence[Entry]) -> list[Entry]:
    """The best of each size, where it beats all that are smaller."""
    members: list[Entry] = []
    for entry in sorted(field, key=lambda entry: (entry.size, entry.nmse)):
        if not members or entry.nmse < members[-1].nmse * (1 - 1e-6):
            members.append(entry)
    return members


def _rank(entry: Entry) -> tuple[float, ...]:
    """Of programs that prune to the same equation, the one written most plainly wins."""
    constants = len(indices(entry.fitted.equation, PARAM))
    return entry.size, constants, float(f"{entry.nmse:.3g}"), entry.written_size, entry.commit


def _node(op: str, args: list[Any], value: float) -> Node:
    return Node(op, tuple(_node(*arg) for arg in args), value)
