from typing import Any

import numpy as np


def priority(queue: Any, now: float) -> np.ndarray:
    """SPT: prefer the operation with the shortest processing time."""
    times: np.ndarray = queue.pt
    return -times
