"""The host's side of every kind of sandbox: queues jobs, and replaces a supervisor that breaks."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from dataclasses import fields
from operator import attrgetter
from pathlib import PurePosixPath

from atoll.sandbox import wire
from atoll.sandbox.answers import Answers, decode_untrusted
from atoll.sandbox.connection import PATIENCE_SECONDS, Connection, Inbox, Link
from atoll.sandbox.interface import (
    Answer,
    Ending,
    Files,
    Job,
    Limits,
    Plain,
    Result,
    SandboxError,
    Setup,
)
from atoll.sandbox.slots import Seat, Slots

Launch = Callable[[], Awaitable[Link]]

_ATTEMPTS = 3
_MAX_PATH_BYTES = 2000
_fields_of_limits = attrgetter(*(field.name for field in fields(Limits)))  # `astuple` is slow.


class SupervisedSandbox:
    def __init__(self, kind: str, setup: Setup, launch: Launch) -> None:
        self.kind = kind
        self._setup = setup
        self._launch = launch
        self._slots = Slots(setup.slots or 1)
        self._shared: tuple[Files, Files] = {}, {}
        self._connection: Connection | None = None
        self._changing = asyncio.Lock()
        self._closed = False

    @property
    def slots(self) -> int:
        return self._slots.total

    async def start(self) -> None:
        _check_paths(self._setup.code)
        self._connection = Connection(await self._launch())
        cores = await self._connection.start(self._setup)
        self._slots = Slots(self._setup.slots or cores)

    async def close(self) -> None:
        self._closed = True
        async with self._changing:
            if self._connection is not None:
                await self._connection.close()

    async def share(self, public: Files, private: Files) -> None:
        _check_paths(public)
        _check_paths(private)
        async with self._changing:
            self._shared = dict(public), dict(private)
            if self._connection is not None:
                await self._send_shared(self._connection)

    async def run(self, job: Job, answer: Answer | None = None) -> Result:
        async with aclosing(Answers(answer)) as answers:
            return await self._run(job, answers)

    async def _run(self, job: Job, answers: Answers) -> Result:
        order = _order(job)
        for attempt in range(1, _ATTEMPTS + 1):
            # The last try runs alone, in case another job is what breaks the sandbox.
            seat = Seat(self._slots, alone=job.alone or attempt == _ATTEMPTS)
            try:
                await seat.take(first=attempt > 1)
                report = await self._attempt(order, job.limits.seconds, seat, answers)
            finally:
                seat.leave()
            if not isinstance(report, SandboxError):
                ending, value, files = report
                _check_paths(files or {})  # A supervisor is only as trustworthy as its image.
                return Result(Ending(*ending), decode_untrusted(value), files)
            answers.rewind()
        raise SandboxError(f"The {self.kind} sandbox failed {_ATTEMPTS} times in a row. {report}")

    async def _connected(self) -> Connection:
        async with self._changing:
            if self._closed or self._connection is None:
                raise SandboxError("The sandbox is closed.")
            if not self._connection.is_open:
                await self._connection.close()
                self._connection = Connection(await self._launch())
                await self._connection.start(self._setup)
                await self._send_shared(self._connection)
            return self._connection

    async def _send_shared(self, connection: Connection) -> None:
        try:
            await connection.share(*self._shared)
        except asyncio.CancelledError:
            await connection.close()  # It holds half of the files.
            raise

    async def _attempt(self, order: Plain, seconds: float, seat: Seat, answers: Answers) -> Plain:
        """The job's report, or the fault that lost it. Only errors of `answer` are raised."""
        try:
            connection = await self._connected()
        except SandboxError as fault:
            return fault
        with connection.inbox() as inbox:
            connection.send("run", inbox.number, order)
            serving = asyncio.create_task(_serve(connection, inbox, seconds, seat, answers))
            try:
                await asyncio.wait([inbox.report, serving], return_when=asyncio.FIRST_COMPLETED)
                if serving.done():
                    serving.result()
                return inbox.report.result()
            finally:
                serving.cancel()
                if not inbox.report.done():
                    connection.send("kill", inbox.number)
                    await asyncio.wait([inbox.report], timeout=5)


async def _serve(
    connection: Connection, inbox: Inbox, seconds: float, seat: Seat, answers: Answers
) -> None:
    """Answer a job's questions until cancelled, or give up on a supervisor that has hung."""
    while True:
        try:
            async with asyncio.timeout(seconds + PATIENCE_SECONDS):
                question = await inbox.questions.get()
        except TimeoutError:
            await connection.close()
            return
        if not answers.are_given:
            connection.send("answer", inbox.number, None)
            continue
        seat.leave()
        reply = wire.encode(await asyncio.shield(answers.to(question)))
        await seat.take(first=True)
        connection.send("answer", inbox.number, reply)


def _order(job: Job) -> Plain:
    _check_paths(job.files)
    return {
        "compartment": job.compartment.value,
        "entry": job.entry,
        "argument": wire.encode(job.argument),
        "limits": _fields_of_limits(job.limits),
        "files": dict(job.files),
        "candidate": job.candidate and _order(job.candidate),
        "collect": job.collect,
        "lean": job.lean,
    }


def _check_paths(files: Files) -> None:
    for path in files:
        names = path.encode().split(b"/")
        if any(name in (b"", b".", b"..") or b"\0" in name or len(name) > 255 for name in names):
            raise ValueError(f"{path!r} is not a plain relative path")
        if len(path.encode()) > _MAX_PATH_BYTES:
            raise ValueError(f"{path[:80]!r}... is longer than {_MAX_PATH_BYTES} bytes")
        if len(names) > 1 and any(str(parent) in files for parent in PurePosixPath(path).parents):
            raise ValueError(f"{path!r} lies inside another file")
