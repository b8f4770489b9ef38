"""Deals the rows out to the splits."""

import numpy as np
from numpy.typing import NDArray

from .expression import Array
from .settings import HELD_OUT, Settings

MIN_HELD_OUT = 3
MIN_LEVELS = 5
"""An input with fewer values is a setting, and has no extremes to hold out."""


def split_rows(rows: Array, settings: Settings) -> tuple[dict[str, Array], list[str]]:
    """Return the rows of each split that gets enough of them, and notes on any that does not."""
    count = rows.shape[1]
    order = np.random.default_rng(settings.seed).permutation(count)
    is_extreme = _extremes(rows[1:], settings.ood)
    chosen = {"ood": order[is_extreme[order]]} if is_extreme.sum() >= MIN_HELD_OUT else {}
    rest = order[~is_extreme[order]] if chosen else order
    for split in ("validation", "test"):
        if (wanted := round(getattr(settings, split) * count)) >= MIN_HELD_OUT:
            chosen[split], rest = rest[:wanted], rest[wanted:]
    splits = {"search": rest} | {split: chosen[split] for split in HELD_OUT if split in chosen}
    lacking = [split for split in HELD_OUT if getattr(settings, split) and split not in chosen]
    notes = [f"There are too few rows, or distinct values, to hold out: {', '.join(lacking)}."]
    return {split: rows[:, at] for split, at in splits.items()}, notes if lacking else []


def _extremes(inputs: Array, share: float) -> NDArray[np.bool_]:
    """Mark the rows outside a box that leaves out about `share`, evenly from every side."""
    depth = np.full(inputs.shape[1], np.inf)
    for column in inputs:
        _, level, counts = np.unique(column, return_inverse=True, return_counts=True)
        if len(counts) >= MIN_LEVELS:
            up_to = counts.cumsum()
            depth = np.minimum(depth, np.minimum(up_to, len(column) - up_to + counts)[level])
    # Rows with equal values stay together, so the share can only be met roughly.
    depths, counts = np.unique(depth, return_counts=True)
    shares = counts.cumsum() / len(depth)
    nearest = np.abs(shares - share).argmin()
    is_near = shares[nearest] <= min(2.5 * share, 0.35)
    return np.asarray(depth <= (depths[nearest] if is_near else 0))
