"""Decides when a job may run."""

import asyncio
from collections import deque


class Slots:
    """A first-come, first-served semaphore whose holders may take several slots at once."""

    def __init__(self, total: int) -> None:
        self.total = total
        self._free = total
        self._waiting: deque[tuple[int, asyncio.Future[None]]] = deque()

    async def take(self, count: int, *, first: bool) -> None:
        turn = asyncio.get_running_loop().create_future()
        self._waiting.insert(0 if first else len(self._waiting), (count, turn))
        self.give(0)
        try:
            await turn
        except asyncio.CancelledError:
            self.give(0 if turn.cancelled() else count)
            raise

    def give(self, count: int) -> None:
        self._free += count
        while self._waiting:
            wanted, turn = self._waiting[0]
            if not turn.cancelled():
                if wanted > self._free:
                    return
                self._free -= wanted
                turn.set_result(None)
            self._waiting.popleft()


class Seat:
    """One job's claim on the slots, which it gives up while it waits for the host."""

    def __init__(self, slots: Slots, *, alone: bool) -> None:
        self._slots = slots
        self._count = slots.total if alone else 1
        self._held = False

    async def take(self, *, first: bool = False) -> None:
        await self._slots.take(self._count, first=first)
        self._held = True

    def leave(self) -> None:
        if self._held:
            self._held = False
            self._slots.give(self._count)
