"""Replies come a token at a time, and a read of one costs nearly as much as a read of many."""

import asyncio
import time
from typing import ClassVar, Self

READS_A_SECOND = 500
"""Of all the process's streams together. So a few are read as they come, and many in batches."""
LONGEST_PAUSE = 0.25
WAITED_SECONDS = 0.001
"""Events further apart than this came in different reads."""
BACKLOG_BYTES = 32_000
"""After a batch this large, more may be waiting."""


class Trickle:
    """Paces the reading of one stream, while it is entered."""

    _open: ClassVar[set["Trickle"]] = set()

    def __init__(self) -> None:
        self._last_event: float | None = None
        self._bytes_read = 0

    def __enter__(self) -> Self:
        self._open.add(self)
        return self

    def __exit__(self, *_: object) -> None:
        self._open.remove(self)

    async def after_event(self, bytes_read: int) -> None:
        """If that one had to be waited for, give the next ones time to gather."""
        previous, self._last_event = self._last_event, time.monotonic()
        if previous is None or self._last_event - previous < WAITED_SECONDS:
            return
        batch, self._bytes_read = bytes_read - self._bytes_read, bytes_read
        if batch < BACKLOG_BYTES:
            await asyncio.sleep(min(len(self._open) / READS_A_SECOND, LONGEST_PAUSE))
            self._last_event = None
