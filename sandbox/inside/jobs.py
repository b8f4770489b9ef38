"""A job as the host sees it: one process, and the candidates that it spawns."""

import asyncio
import itertools
import socket
from collections.abc import Callable
from contextlib import suppress

from atoll.sandbox.inside import cell
from atoll.sandbox.inside.clock import Clock
from atoll.sandbox.inside.facility import Facility
from atoll.sandbox.inside.folders import Shared, require_room
from atoll.sandbox.inside.process import Process
from atoll.sandbox.interface import Compartment, Plain

_DYING_SECONDS = 0.5


class RunningJob:
    def __init__(
        self, facility: Facility, order: Plain, shared: Shared, ask_host: Callable[[bytes], None]
    ) -> None:
        self._facility, self._order, self._shared = facility, order, shared
        self._ask_host = ask_host
        self._clock = Clock()
        self._clock.pause()
        is_evaluator = order["compartment"] == Compartment.EVALUATOR
        on_request = self._on_request if is_evaluator else None
        self._process = Process(facility, order, shared, self._clock, on_request)
        self._candidates: dict[bytes, tuple[Process, asyncio.Task[None]]] = {}
        self._numbers = itertools.count()
        self._serving: asyncio.Task[None] | None = None
        self._answer: asyncio.Future[bytes | None] | None = None
        shared.hold()

    async def run(self) -> Plain:
        """The job's report."""
        orders = filter(None, (self._order, self._order["candidate"]))
        for server in [self._facility.server(one["compartment"], one["lean"]) for one in orders]:
            await server.warm.wait()
        self._clock.resume()
        self._facility.clocks.add(self._clock)
        await self._process.run()
        if self._serving is not None:
            self._serving.cancel()
        for candidate, _ in self._candidates.values():
            candidate.stop()
        for _, running in self._candidates.values():
            await running
        self._facility.clocks.remove(self._clock)
        self._shared.release()
        require_room(self._facility.root)  # Its own files are gone by now.
        return self._process.ending, self._process.value, self._process.files

    def kill(self) -> None:
        self._process.stop()

    def answer(self, reply: bytes | None) -> None:
        if self._answer is not None and not self._answer.done():
            self._answer.set_result(reply)

    def _on_request(self, message: bytes) -> None:
        request, body = message[:1], message[1:]
        is_serving = self._serving is not None and not self._serving.done()
        if is_serving or self._process.control.is_behind:
            self._process.stop("output_mb")  # An evaluator waits for each reply.
        elif request == cell.SPAWN:
            self._process.control.send(self._spawn())
        else:
            self._serving = self._facility.keep(asyncio.create_task(self._serve(request, body)))

    async def _serve(self, request: bytes, body: bytes) -> None:
        reply = None
        if request == cell.ASK:
            reply = await self._ask(body)
        elif request in (cell.STOP, cell.AWAIT_END) and body in self._candidates:
            reply = await self._stop_candidate(body, is_dying=request == cell.AWAIT_END)
        self._process.control.send(reply)

    def _spawn(self) -> bytes | None:
        """Hands the evaluator its end of the channel, and returns the candidate's number."""
        if len(self._candidates) >= self._process.limits.processes:
            self._process.stop("processes")
        elif self._order["candidate"] is not None:
            number = b"%d" % next(self._numbers)
            candidate = Process(self._facility, self._order["candidate"], self._shared, self._clock)
            self._hand_over(candidate.channel)
            running = self._facility.keep(asyncio.create_task(candidate.run()))
            self._candidates[number] = candidate, running
            return number
        self._hand_over(None)
        return None

    def _hand_over(self, channel: socket.socket | None) -> None:
        descriptors = [channel.fileno()] if channel else []
        with suppress(OSError):
            socket.send_fds(self._process.control.link, [b"."], descriptors)
        if channel:
            channel.close()

    async def _ask(self, question: bytes) -> bytes | None:
        self._answer = asyncio.get_running_loop().create_future()
        self._clock.pause()
        self._ask_host(question)
        reply = await self._answer
        self._clock.resume()
        return reply

    async def _stop_candidate(self, number: bytes, *, is_dying: bool) -> Plain:
        candidate, running = self._candidates[number]
        if is_dying:  # Its own cause of death must not be mistaken for this kill.
            await asyncio.wait([running], timeout=_DYING_SECONDS)
        candidate.stop()
        await asyncio.wait([running])
        del self._candidates[number]
        return candidate.ending
