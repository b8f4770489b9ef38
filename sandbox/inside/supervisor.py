"""Takes the host's orders from standard input until it ends.

Any error here ends the supervisor. The host then starts another and runs its jobs again.
"""

import asyncio
import os
import resource
import signal
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from atoll.sandbox import frames
from atoll.sandbox.inside.facility import Facility
from atoll.sandbox.inside.jobs import RunningJob
from atoll.sandbox.inside.linux import Unsupported
from atoll.sandbox.inside.settings import Settings
from atoll.sandbox.interface import Compartment, Plain

_MEASURING_THREADS = 64


def supervise(settings: Settings) -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # The kernel then reaps jobs' orphans.
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 1 << 16), most_files))
    _run_first()
    loop = asyncio.new_event_loop()
    loop.set_default_executor(ThreadPoolExecutor(_MEASURING_THREADS, initializer=_run_first))
    loop.set_exception_handler(_give_up)
    serving = loop.create_task(_serve(settings))
    serving.add_done_callback(lambda task: task.result() or loop.stop())
    loop.run_forever()
    loop.set_exception_handler(lambda *_: None)  # Abandoned tasks are no news.


def _run_first() -> None:
    """The kernel does not limit root's processes, so this thread must outrun them."""
    with suppress(PermissionError):
        os.sched_setscheduler(0, os.SCHED_OTHER | os.SCHED_RESET_ON_FORK, os.sched_param(0))
        os.setpriority(os.PRIO_PROCESS, 0, -20)


def _give_up(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    # First, since printing fails once the host is gone.
    loop.set_exception_handler(lambda *_: None)
    loop.stop()
    error = context.get("exception") or RuntimeError(context["message"])
    if isinstance(error, Unsupported):
        print(error, file=sys.stderr)
    else:
        traceback.print_exception(error)


async def _serve(settings: Settings) -> None:
    loop, orders = asyncio.get_running_loop(), asyncio.StreamReader(limit=1 << 22)
    await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(orders), sys.stdin)
    host, _ = await loop.connect_write_pipe(asyncio.Protocol, sys.stdout)
    facility = Facility(settings)
    supervisor = _Supervisor(facility, host)
    facility.keep(loop.create_task(_get_ready(facility, settings, host)))
    while True:
        try:
            order = await frames.receive(orders.readexactly)
        except EOFError:
            return
        supervisor.obey(order)


async def _get_ready(facility: Facility, settings: Settings, host: asyncio.WriteTransport) -> None:
    first = (Compartment.EVALUATOR, Compartment.CANDIDATE)
    for server in [facility.server(each, each in settings["lean_preload"]) for each in first]:
        await server.confined.wait()
    host.write(frames.pack("ready", len(os.sched_getaffinity(0))))


class _Supervisor:
    def __init__(self, facility: Facility, host: asyncio.WriteTransport) -> None:
        self._facility = facility
        self._host = host
        self._jobs: dict[int, RunningJob] = {}
        self._shared = facility.new_shared().link(facility.mounts)
        self._staged = facility.new_shared()

    def obey(self, message: Plain) -> None:
        match message:
            case ("run", number, order):
                self._start(number, order)
            case ("kill", number) if number in self._jobs:
                self._jobs[number].kill()
            case ("answer", number, reply) if number in self._jobs:
                self._jobs[number].answer(reply)
            case ("stage", side, path, chunk):
                self._staged.append(side, path, chunk)
            case ("share",):
                self._shared.release()
                self._shared = self._staged.link(self._facility.mounts)
                self._staged = self._facility.new_shared()

    def _start(self, number: int, order: Plain) -> None:
        def ask_host(question: bytes) -> None:
            self._host.write(frames.pack("question", number, question))

        async def run() -> None:
            self._host.write(frames.pack("report", number, await self._jobs[number].run()))
            del self._jobs[number]

        self._jobs[number] = RunningJob(self._facility, order, self._shared, ask_host)
        self._facility.keep(asyncio.create_task(run()))
