"""Turns the rows of a batch into the arguments of the program's rule."""

from typing import Any

import numpy as np
import program  # type: ignore[import-not-found]
from numpy.typing import NDArray


class Queue:
    """The operations that wait at one machine."""


if hasattr(program, "priority"):  # Otherwise the agent is told that it is missing.

    def priority(rows: NDArray[np.float64]) -> Any:
        # This runs a million times, and indexing is quicker than unpacking.
        queue: Any = Queue()
        columns = rows.T
        queue.pt = columns[0]
        queue.next_pt = columns[1]
        queue.remaining_work = columns[2]
        queue.remaining_ops = columns[3]
        queue.total_work = columns[4]
        queue.arrival = columns[5]
        queue.due = columns[6]
        queue.queued_since = columns[7]
        queue.winq = columns[8]
        queue.utilization = rows.item(9)
        return program.priority(queue, rows.item(10))
