"""The lower bound that a packing is scored against."""

import numpy as np


def l2_bound(items: list[int], capacity: int) -> int:
    """Martello and Toth's L2: no packing of `items` uses fewer bins."""
    sizes = np.sort(items)
    total_before = np.concatenate([[0], sizes.cumsum()])
    first_large = int(np.searchsorted(sizes, capacity // 2, side="right"))
    # For each threshold, small items of at least that size fit only beside a large item that
    # leaves that much room, or in new bins.
    thresholds = np.concatenate([[0], sizes[:first_large]])
    first_small = np.searchsorted(sizes, thresholds, side="left")
    first_full = np.searchsorted(sizes, capacity - thresholds, side="right")
    room = (first_full - first_large) * capacity
    overflow = total_before[first_full] - total_before[first_small] - room
    return len(items) - first_large + max(0, -(-int(overflow.max()) // capacity))
