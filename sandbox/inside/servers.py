"""The supervisor's hold on a fork server."""

import asyncio
import os
import socket
import subprocess
import sys
from collections import deque

from atoll.sandbox import wire
from atoll.sandbox.inside.forkserver import NEWS, RUNNING
from atoll.sandbox.inside.guard import Guard
from atoll.sandbox.inside.linux import Unsupported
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
_DIED = "A fork server died."
# Otherwise `hash(text)` and the order of sets, and so scores, would change with each new sandbox.
_SAME_HASHES = {"PYTHONHASHSEED": "0"}
# Otherwise each child would look up again every C function that its server has never called.
# It would break a package that loads a library with symbols missing, so it is for lean servers.
_BIND_NOW = {"LD_BIND_NOW": "1"}

Forked = tuple[int, asyncio.Future[int]]
"""A child's process id, and its exit code: negative for a signal."""


class Server:
    def __init__(
        self, settings: Settings, compartment: str, lean: bool, guard: Guard | None
    ) -> None:
        self.confined = asyncio.Event()
        self.warm = asyncio.Event()
        self._guard = guard
        self._loop = asyncio.get_running_loop()
        self._room = asyncio.Semaphore(_REQUESTS_IN_FLIGHT)  # So that sending never blocks.
        self._forking: deque[asyncio.Future[Forked]] = deque()
        self._exits: dict[int, asyncio.Future[int]] = {}
        self._socket, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        variables = _environment(settings)
        # Python's own variables wait until it is confined, since they can make it load code.
        at_start = {name: value for name, value in variables.items() if name[:6] != "PYTHON"}
        with theirs:
            # A new interpreter, since the supervisor's memory holds every job's data.
            self._process = subprocess.Popen(
                [sys.executable, "-PSsBu", "-Xutf8", "-c", _START, f"{settings['root']}/code"],
                stdin=theirs.fileno(),
                stdout=sys.stderr,
                env=at_start | _SAME_HASHES | (_BIND_NOW if lean else {}),
                start_new_session=True,
            )
        if compartment == Compartment.EVALUATOR:
            settings = {**settings, "withheld": []}
        self._socket.send(wire.encode((settings, compartment, lean, variables)))
        self._loop.add_reader(self._socket, self._hear_start)

    async def fork(self, module: str, descriptors: list[int]) -> Forked:
        """The descriptors are for output, for control and, in a candidate, for its channel."""
        async with self._room:
            forked: asyncio.Future[Forked] = self._loop.create_future()
            self._forking.append(forked)
            socket.send_fds(self._socket, [module.encode()], descriptors)
            return await forked

    def _hear_start(self) -> None:
        message, listeners, _, _ = socket.recv_fds(self._socket, 4096, 1)
        match wire.decode(message) if message else None:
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
            case _:
                raise Unsupported(_DIED)

    def _hear_of_child(self) -> None:
        if not (message := self._socket.recv(NEWS.size)):
            raise Unsupported(_DIED)
        pid, code = NEWS.unpack(message)
        if code == RUNNING:
            self._exits[pid] = self._loop.create_future()
            self._forking.popleft().set_result((pid, self._exits[pid]))
        else:
            self._exits.pop(pid).set_result(code)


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
