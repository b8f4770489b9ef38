"""Many calls of one function in one message, as an evaluator makes them."""

import math
from collections.abc import Sequence
from contextvars import ContextVar
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from atoll.tasks.runtime.copies import header_for
from atoll.tasks.runtime.process import Process


class Batch:
    """Copies of the program in a process of their own, each with its own modules.

    A hostile copy can read the others' rows.
    """

    def __init__(
        self,
        process: Process,
        name: str,
        copies: int,
        shape: tuple[int, ...],
        public: ContextVar[bool],
        seconds: ContextVar[float | None],
    ) -> None:
        self._process = process
        self._label = f"`{name}`"
        self._copies = copies
        self._shape = shape
        self._public = public
        self._seconds = seconds
        self._header = header_for(copies)
        self._result_bytes = 8 * math.prod(shape)

    def call(self, rows: ArrayLike, counts: Sequence[int]) -> NDArray[np.float64]:
        """Call copy `i` on the next `counts[i]` rows, if any, and return a result for each row."""
        table = np.asarray(rows, float)
        if table.ndim != 2 or not table.size:
            raise ValueError("rows must have two dimensions, and at least one row")
        count, width = table.shape
        if len(counts) != self._copies or min(counts) < 0 or sum(counts) != count:
            raise ValueError("counts must give each copy its number of rows, and cover all rows")
        request = self._header.pack(width, *counts) + table.tobytes("F")
        reply = self._process.ask(self._label, request, not self._public.get(), self._seconds.get())
        if type(reply) is not bytes or len(reply) != count * self._result_bytes:
            raise self._process.malformed(self._label)
        return np.ndarray((count, *self._shape), float, bytearray(reply))

    def independent(self) -> bool:
        """Whether the copies have kept their state in their own modules, by the program's word."""
        return self._process.ask(self._label, ("independent",), hidden=False) is True

    def close(self) -> None:
        """End its process."""
        self._process.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
