"""Replies come a token at a time, and a read of one costs nearly as much as a read of many."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from typing import ClassVar

import httpx2

READS_A_SECOND = 500
"""Of all the process's streams together. So a few are read as they come, and many in batches."""
LONGEST_PAUSE = 0.25
WAITED_SECONDS = 0.001
"""A read that is quicker than this found its bytes already there."""
BACKLOG_BYTES = 32_000
"""After a batch this large, more may be waiting."""


class Trickle(httpx2.AsyncByteStream):
    """After a read that had to wait, gives the next tokens time to gather."""

    _open: ClassVar[set["Trickle"]] = set()

    def __init__(self, stream: httpx2.AsyncByteStream, is_finished: Callable[[], bool]) -> None:
        self._stream = stream
        self._is_finished = is_finished
        self._open.add(self)

    async def __aiter__(self) -> AsyncIterator[bytes]:
        asked, gathered = time.monotonic(), 0
        async for piece in self._stream:
            waited = time.monotonic() - asked > WAITED_SECONDS
            gathered += len(piece)
            yield piece
            if waited:
                if gathered < BACKLOG_BYTES and not self._is_finished():
                    await asyncio.sleep(min(len(self._open) / READS_A_SECOND, LONGEST_PAUSE))
                gathered = 0
            asked = time.monotonic()

    async def aclose(self) -> None:
        self._open.discard(self)
        await self._stream.aclose()
