import numpy as np


def priority(item: int, bins: np.ndarray) -> np.ndarray:
    """Best Fit: prefer the bin that the item leaves fullest."""
    left_over: np.ndarray = bins - item
    return -left_over
