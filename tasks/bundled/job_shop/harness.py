"""Turns the rows of a batch into the arguments of the program's rule."""

from typing import Any

import numpy as np
import program  # type: ignore[import-not-found]
from numpy.typing import NDArray


class Queue:
    """The operations that wait at one machine."""

    def __init__(self, rows: NDArray[np.float64]) -> None:
        columns = rows.T
        self.pt = columns[0]
        self.next_pt = columns[1]
        self.remaining_work = columns[2]
        self.remaining_ops = columns[3]
        self.total_work = columns[4]
        self.arrival = columns[5]
        self.due = columns[6]
        self.queued_since = columns[7]
        self.winq = columns[8]
        self.utilization = rows.item(0, 9)


if hasattr(program, "priority"):  # Otherwise the agent is told that it is missing.

    def priority(rows: NDArray[np.float64]) -> Any:
        return program.priority(Queue(rows), rows.item(0, 10))
