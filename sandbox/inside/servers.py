"""The supervisor's hold on a fork server, and on the children that it forks."""

import asyncio
import os
import socket
import subprocess
import sys
from collections import deque
from contextlib import suppress
from dataclasses import dataclass

from atoll.sandbox import wire
from atoll.sandbox.inside.control import Control
from atoll.sandbox.inside.forkserver import NEWS, RUNNING
from atoll.sandbox.inside.guard import Guard
from atoll.sandbox.inside.linux import Unsupported
from atoll.sandbox.inside.output import Output
from atoll.sandbox.inside.settings import Settings
from atoll.sandbox.interface import Compartment

_START = """\
import sys
sys.path.insert(0, sys.argv.pop())
from atoll.sandbox.inside.forkserver import main
main()
"""
_THREAD_POOLS = ("OMP", "OPENBLAS", "MKL", "NUMEXPR", "NUMBA")
_REQUESTS_IN_FLIGHT = 8
# Otherwise `hash(text)` and the order of sets, and so scores, would change with each new sandbox.
_SAME_HASHES = {"PYTHONHASHSEED": "0"}
# Otherwise each child would look up again every C function that its server has never called.
# It would break a package that loads a library with symbols missing, so it is for servers
# that hold none.
_BIND_NOW = {"LD_BIND_NOW": "1"}

Forked = tuple[int, asyncio.Future[int]]
"""A child's process id, and its exit code: negative for a signal."""


@dataclass(frozen=True, slots=True)
class Child:
    """A process that knows nothing of its job until it is sent a brief."""

    forked: asyncio.Task[Forked]
    control: Control
    output: Output
    channel: socket.socket | None
    """Of a candidate: the end that is for its evaluator."""
    their_ends: list[int]
    """Open until the job has ended, so that its closing them does not wake the supervisor."""

    @property
    def has_ended(self) -> bool:
        return self.forked.done() and self.forked.result()[1].done()

    def close(self) -> None:
        self.control.close()
        if self.channel:
            self.channel.close()
        for descriptor in (self.output.descriptor, *self.their_ends):
            os.close(descriptor)


class Server:
    def __init__(
        self, settings: Settings, compartment: str, lean: bool, guard: Guard | None
    ) -> None:
        self.confined = asyncio.Event()
        self.warm = asyncio.Event()
        self._guard = guard
        self._has_channels = compartment == Compartment.CANDIDATE
        self._spare: Child | None = None
        self._loop = asyncio.get_running_loop()
        self._room = asyncio.Semaphore(_REQUESTS_IN_FLIGHT)  # So that sending never blocks.
        self._forking: deque[asyncio.Future[Forked]] = deque()
        self._exits: dict[int, asyncio.Future[int]] = {}
        self._socket, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        variables = _environment(settings)
        # Python's own variables wait until it is confined, since they can make it load code.
        at_start = {name: value for name, value in variables.items() if name[:6] != "PYTHON"}
        is_bare = lean and "numpy" not in settings["lean_preload"].get(compartment, [])
        with theirs:
            # A new interpreter, since the supervisor's memory holds every job's data.
            self._process = subprocess.Popen(
                [sys.executable, "-PSsBu", "-Xutf8", "-c", _START, f"{settings['root']}/code"],
                stdin=theirs.fileno(),
                stdout=sys.stderr,
                env=at_start | _SAME_HASHES | (_BIND_NOW if is_bare else {}),
                start_new_session=True,
            )
        if compartment == Compartment.EVALUATOR:
            settings = {**settings, "withheld": []}
        self._send_as_file(wire.encode((settings, compartment, lean, variables)), settings["root"])
        self._loop.add_reader(self._socket, self._hear_start)

    def take_child(self, module: str) -> Child:
        """The next is forked while this one works, so that no job waits for a fork."""
        if self._spare is not None and self._spare.has_ended:  # Its number may be another's by now.
            self._spare.close()
            self._spare = None
        child, self._spare = self._spare or self._new_child(module), self._new_child(module)
        return child

    def _send_as_file(self, content: bytes, folder: str) -> None:
        """The imports of a large program are more than one message can hold."""
        path = f"{folder}/settings"
        with open(os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600), "r+b") as file:
            os.unlink(path)
            file.write(content)
            file.seek(0)
            socket.send_fds(self._socket, [b"."], [file.fileno()])

    def _new_child(self, module: str) -> Child:
        link, their_link = socket.socketpair()
        reading, their_output = os.pipe()
        their_ends = [their_output, their_link.detach()]
        channel, their_channel = socket.socketpair() if self._has_channels else (None, None)
        forked = self._loop.create_task(self._fork(module, their_ends, their_channel))
        return Child(forked, Control(link), Output(reading), channel, their_ends)

    async def _fork(self, module: str, ends: list[int], channel: socket.socket | None) -> Forked:
        async with self._room:
            forked: asyncio.Future[Forked] = self._loop.create_future()
            self._forking.append(forked)
            descriptors = [*ends, channel.fileno()] if channel else ends
            with suppress(ConnectionError):  # Reading tells of its death.
                socket.send_fds(self._socket, [module.encode()], descriptors)
            if channel:
                channel.close()
            return await forked

    def _hear_start(self) -> None:
        message, listeners = self._receive()
        match wire.decode(message):
            case ("confined",):
                if self._guard is not None:
                    listener = listeners[0]
                    self._loop.add_reader(listener, self._guard.serve, listener, self._process.pid)
                self.confined.set()
            case ("warm",):
                self._loop.add_reader(self._socket, self._hear_of_child)
                self.warm.set()
            case ("refused", reason):
                raise Unsupported(reason)

    def _hear_of_child(self) -> None:
        pid, code = NEWS.unpack(self._receive()[0])
        if code == RUNNING:
            self._exits[pid] = self._loop.create_future()
            self._forking.popleft().set_result((pid, self._exits[pid]))
        else:
            self._exits.pop(pid).set_result(code)

    def _receive(self) -> tuple[bytes, list[int]]:
        with suppress(ConnectionResetError):  # It left a request unread.
            message, descriptors, _, _ = socket.recv_fds(self._socket, 4096, 1)
            if message:
                return message, descriptors
        raise Unsupported("A fork server died.")


def _environment(settings: Settings) -> dict[str, str]:
    """The supervisor's own is already scrubbed: it is the image's, or just a PATH."""
    return {
        **os.environ,
        **{f"{pool}_NUM_THREADS": "1" for pool in _THREAD_POOLS},
        **({"PYTHONPATH": settings["packages"]} if settings["packages"] else {}),
        "USER": "sandbox",
        "LANG": "C.UTF-8",
        "MPLBACKEND": "Agg",
        "JOBLIB_MULTIPROCESSING": "0",  # Its workers are new Pythons, which cannot share locks.
        "PYTHONDONTWRITEBYTECODE": "1",
        **settings["env"],
    }
