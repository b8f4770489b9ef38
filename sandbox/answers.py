"""The host's answers to one job, kept so that running it again pays for none of them twice."""

import asyncio
from contextlib import suppress

from atoll.sandbox import wire
from atoll.sandbox.interface import Answer, Plain

_MAX_ITEMS = 1_000_000  # Decoding holds up the host's event loop.


class Answers:
    def __init__(self, answer: Answer | None, max_bytes: int = wire.MAX_BYTES) -> None:
        self._max_bytes = max_bytes
        self.are_given = answer is not None
        self._answer = answer
        self._given: list[tuple[bytes, asyncio.Task[Plain]]] = []
        self._unused: dict[bytes, list[asyncio.Task[Plain]]] = {}

    def rewind(self) -> None:
        """The job starts over. A question that it asked twice had two answers, and will again."""
        self._unused = {}
        for question, reply in self._given:
            self._unused.setdefault(question, []).append(reply)

    def to(self, question: bytes) -> asyncio.Task[Plain]:
        """The reply is a task of its own, and so outlives the attempt that asked."""
        if earlier := self._unused.get(question):
            return earlier.pop(0)
        reply = asyncio.create_task(self._ask(question))
        self._given.append((question, reply))
        return reply

    async def aclose(self) -> None:
        for _, reply in self._given:
            reply.cancel()
        await asyncio.gather(*(reply for _, reply in self._given), return_exceptions=True)

    async def _ask(self, question: bytes) -> Plain:
        if self._answer is None:
            return None
        return await self._answer(decode_untrusted(question, self._max_bytes))


def decode_untrusted(untrusted: bytes | None, max_bytes: int = wire.MAX_BYTES) -> Plain:
    with suppress(wire.WireError):
        return wire.decode(untrusted or b"", max_bytes, _MAX_ITEMS)
    return None
