"""One node, as the coordinator sees it."""

import asyncio
import itertools
import os
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from atoll.sandbox import frames
from atoll.sandbox.cluster.bridge import Bridge, order
from atoll.sandbox.interface import Plain, Setup

SILENCE_SECONDS = 120.0
"""How long a node or the driver may say nothing, though each speaks every few seconds."""
_SILENCE_STEPS = 12


class NodeLost(Exception):
    """The message says why."""


async def unless_silent(receiving: Awaitable[Plain]) -> Plain:
    """Raises TimeoutError. It waits in steps, so that our own pause, as after Ctrl-Z, costs one."""
    message = asyncio.ensure_future(receiving)
    try:
        for _ in range(_SILENCE_STEPS):
            await asyncio.wait([message], timeout=SILENCE_SECONDS / _SILENCE_STEPS)
            if message.done():
                return message.result()
    finally:
        message.cancel()
    raise TimeoutError(f"It has said nothing for {SILENCE_SECONDS:.0f} s.")


class RemoteNode:
    def __init__(self, bridge: Bridge, identity: str, address: str, slots: int) -> None:
        self.identity = identity
        self.name = f"{address} ({identity[:8]})"
        self.slots = slots
        self.load = 0
        """The slots that its jobs hold or wait for."""
        self.output = asyncio.StreamReader()
        self._bridge = bridge
        self._numbers = itertools.count()
        self._inboxes: dict[int, asyncio.Queue[Plain]] = {}
        self._why_lost: str | None = None

    @property
    def is_lost(self) -> bool:
        return self._why_lost is not None

    def send(self, *message: Plain) -> None:
        if not self.is_lost:
            self._bridge.send("to", self.identity, order(*message))

    async def open(self, setup: Setup) -> str:
        """Return the kind of sandbox that it opened. Raises NodeLost."""
        variables = {name: os.environ.get(name) for name in setup.env}
        self.send("open", replace(setup, ray=None, slots=self.slots), variables)
        _, kind = await self._receive()
        return str(kind)

    async def listen(self) -> None:
        """Sort its messages by job, until NodeLost."""
        while True:
            _, number, news = await self._receive()
            if number in self._inboxes:
                self._inboxes[number].put_nowait(news)

    @contextmanager
    def inbox(self) -> Iterator[tuple[int, asyncio.Queue[Plain]]]:
        """A new job's number, and the news of it."""
        number = next(self._numbers)
        inbox = self._inboxes.setdefault(number, asyncio.Queue())
        if self.is_lost:
            inbox.put_nowait(("lost", self._why_lost))
        try:
            yield number, inbox
        finally:
            del self._inboxes[number]

    def lose(self, why: str) -> None:
        if not self.is_lost:
            self._why_lost = why
            self.output.set_exception(NodeLost(why))
            for inbox in self._inboxes.values():
                inbox.put_nowait(("lost", why))

    async def _receive(self) -> Plain:
        while True:
            try:
                message = await unless_silent(frames.receive(self.output.readexactly))
            except TimeoutError as silence:
                self.lose(str(silence))
            else:
                if message[0] != "pulse":
                    return message
