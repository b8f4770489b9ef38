"""A job's own process: waits for its brief, confines itself and calls the entry function."""

import fcntl
import os
import signal
import socket
import sys
from _thread import allocate_lock  # `threading` would run a handler of its own in each fork.
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from atoll.sandbox import frames, wire
from atoll.sandbox.inside import linux, seccomp
from atoll.sandbox.inside.channel import SocketChannel
from atoll.sandbox.inside.confinement import ConfineJob, set_backstops
from atoll.sandbox.interface import Ending, Limits, Plain

# What a job says to the supervisor is one of these, followed by bytes.
STARTED, RETURNED, SPAWN, STOP, AWAIT_END, ASK = (bytes([letter]) for letter in b"BRSKWA")

_ROOM_FOR_A_DESCRIPTOR = socket.CMSG_LEN(4)


def run_job(links: list[socket.SocketType], confine_job: ConfineJob) -> int:
    """Returns the exit code."""
    control = SocketChannel(links[0])
    if "numpy.random" in sys.modules:  # `random` reseeds itself on a fork.
        numpy = sys.modules["numpy"]
        numpy.random.seed(numpy.frombuffer(os.urandom(16), "uint32"))
    (brief,) = frames.unpack(control.read_frame(sys.maxsize))
    confine_job(brief)  # It needs descriptors of the server's.
    linux.close_all_but([link.fileno() for link in links])
    set_backstops(Limits(*brief["limits"]))
    linux.prctl(linux.SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
    os.chdir(brief["work"])
    os.environ["HOME"] = os.environ["TMPDIR"] = brief["home"]
    if tempfile := sys.modules.get("tempfile"):
        vars(tempfile)["tempdir"] = brief["home"]
    control.write_frame(STARTED)

    cell = JobCell(control, brief["private"], SocketChannel(links[1]) if links[1:] else None)
    module, _, function = brief["entry"].partition(":")
    pid = os.getpid()
    try:
        __import__(module)
        entry = getattr(sys.modules[module], function)
        value = entry(cell, wire.decode(brief.pop("argument")))
        if os.getpid() == pid:  # A copy forked by the job may come back this way too.
            control.write_frame(RETURNED + wire.encode(value))
    except SystemExit as request:
        if request.code is None or isinstance(request.code, int):
            return (request.code or 0) & 0xFF
        print(request.code, file=sys.stderr)
        return 1
    finally:
        for stream in (sys.stdout, sys.stderr):
            with suppress(AttributeError, OSError, ValueError):
                stream.flush()
    return 0


def adopt_link(descriptor: int) -> socket.SocketType:
    os.set_inheritable(descriptor, False)
    return socket.SocketType(socket.AF_UNIX, socket.SOCK_STREAM, 0, descriptor)


class JobCell:
    def __init__(
        self, control: SocketChannel, private: str | None, channel: SocketChannel | None
    ) -> None:
        self._control = control
        self._private = private and Path(private)
        self._channel = channel
        self._one_thread = allocate_lock()

    @property
    def private(self) -> Path:
        if not self._private:
            raise RuntimeError("only an evaluator has private files")
        return self._private

    @property
    def channel(self) -> SocketChannel:
        if self._channel is None:
            raise RuntimeError("only a candidate has a channel")
        return self._channel

    def refuse_locks(self) -> None:
        seccomp.refuse_locks()

    def spawn(self) -> "CandidateProcess":
        with self._one_request():
            self._control.write_frame(SPAWN)
            _, rights, _, _ = self._control.link.recvmsg(1, _ROOM_FOR_A_DESCRIPTOR)
            number = self._reply()
        link = adopt_link(int.from_bytes(rights[0][2], sys.byteorder))
        return CandidateProcess(self, number, SocketChannel(link))

    def ask_host(self, question: Plain) -> Plain:
        return wire.decode(self.request(ASK + wire.encode(question)))

    def request(self, message: bytes) -> Plain:
        with self._one_request():
            self._control.write_frame(message)
            return self._reply()

    @contextmanager
    def _one_request(self) -> Iterator[None]:
        """Among the job's threads, and among its forks."""
        with self._one_thread:
            fcntl.lockf(self._control.link, fcntl.LOCK_EX)
            try:
                yield
            finally:
                fcntl.lockf(self._control.link, fcntl.LOCK_UN)

    def _reply(self) -> Plain:
        (reply,) = frames.unpack(self._control.read_frame(sys.maxsize))
        if reply is None:
            raise RuntimeError("this job may not make that request")
        return reply


class CandidateProcess:
    def __init__(self, cell: JobCell, number: bytes, channel: SocketChannel) -> None:
        self.channel = channel
        self._cell = cell
        self._number = number
        self._ending: Ending | None = None

    def stop(self) -> Ending:
        if self._ending is None:
            request = AWAIT_END if self.channel.peer_hung_up else STOP
            self._ending = Ending(*self._cell.request(request + self._number))
            self.channel.link.close()
        return self._ending
