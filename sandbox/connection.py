"""The host's conversation with one supervisor."""

import asyncio
import itertools
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Protocol

from atoll.sandbox import frames
from atoll.sandbox.interface import Files, Plain, SandboxError, Setup
from atoll.sandbox.shipping import shipment

PATIENCE_SECONDS = 120.0
"""How long a supervisor may stay silent, beyond a job's time limit, before it counts as broken."""

ERROR_BYTES = 4000
_CHUNK_BYTES = 4 << 20


class Link(Protocol):
    """A supervisor's standard streams."""

    @property
    def place(self) -> Mapping[str, Plain]:
        """The supervisor's settings that depend on where it runs."""

    @property
    def output(self) -> asyncio.StreamReader: ...

    def write(self, data: bytes) -> None:
        """Never blocks and never raises: a broken link shows as the end of `output`."""

    async def drain(self) -> None:
        """Wait until little remains to be written."""

    async def close(self) -> str:
        """End the supervisor and all that it started. Returns the end of its error output."""


class Inbox:
    """The supervisor's messages about one job."""

    def __init__(self, number: int) -> None:
        self.number = number
        self.questions: asyncio.Queue[bytes] = asyncio.Queue()
        self.report: asyncio.Future[Plain] = asyncio.get_running_loop().create_future()
        """How the job ended, or the SandboxError that lost it."""


class Connection:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._numbers = itertools.count()
        self._inboxes: dict[int, Inbox] = {}
        self._listening: asyncio.Task[None] | None = None
        self._closing: asyncio.Task[str] | None = None

    @property
    def is_open(self) -> bool:
        return self._closing is None

    async def start(self, setup: Setup) -> int:
        """Ship the code and wait until the sandbox is confined. Returns how many cores it has."""
        self._link.write(shipment(setup, self._link.place))
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                _, cores = await frames.receive(self._link.output.readexactly)
        except (EOFError, OSError, ValueError):
            raise SandboxError(f"The sandbox did not start. {await self.close()}") from None
        except asyncio.CancelledError:
            await self.close()
            raise
        self._listening = asyncio.create_task(self._listen())
        return int(cores)

    def send(self, *message: Plain) -> None:
        if self.is_open:
            self._link.write(frames.pack(*message))

    async def share(self, public: Files, private: Files) -> None:
        for side, files in (("public", public), ("private", private)):
            for path, content in files.items():
                for start in range(0, len(content) or 1, _CHUNK_BYTES):
                    self.send("stage", side, path, content[start : start + _CHUNK_BYTES])
                    await self._link.drain()
        self.send("share")

    @contextmanager
    def inbox(self) -> Iterator[Inbox]:
        inbox = Inbox(next(self._numbers))
        self._inboxes[inbox.number] = inbox
        if not self.is_open:
            inbox.report.set_result(SandboxError("The sandbox stopped."))
        try:
            yield inbox
        finally:
            del self._inboxes[inbox.number]

    async def close(self) -> str:
        """Safe to repeat, and finishes even if the caller is cancelled."""
        if self._closing is None:
            self._closing = asyncio.create_task(self._shut_down())
        return await asyncio.shield(self._closing)

    async def _shut_down(self) -> str:
        errors = (await self._link.close()).strip()
        for inbox in self._inboxes.values():
            if not inbox.report.done():
                inbox.report.set_result(SandboxError(f"The sandbox stopped. {errors}".strip()))
        return errors

    async def _listen(self) -> None:
        with suppress(EOFError, OSError, ValueError):
            while True:
                subject, number, body = await frames.receive(self._link.output.readexactly)
                inbox = self._inboxes.get(number)
                if inbox is None or inbox.report.done():
                    continue
                if subject == "question":
                    inbox.questions.put_nowait(body)
                else:
                    inbox.report.set_result(body)
        await self.close()
