from typing import Any

import numpy as np


def priority(queue: Any, now: float) -> np.ndarray:
    """SPT: prefer the operation with the shortest processing time."""
    pt: np.ndarray = queue.pt
    next_pt, winq, work_left, due = queue.next_pt, queue.winq, queue.remaining_work, queue.due  # noqa: F841
    return -pt
