"""A job's end of a link: to its evaluator, to a candidate or to the supervisor."""

import os
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from atoll.sandbox import frames, wire
from atoll.sandbox.interface import ChannelError, Plain

_READ_BYTES = 1 << 16
_LONGEST_WAIT = 2_000_000  # `poll` counts milliseconds in 31 bits.


class SocketChannel:
    def __init__(self, link: socket.SocketType) -> None:
        self.link = link
        self.peer_hung_up = False
        self._unread = b""
        self._owner = os.getpid()
        self._deadline: float | None = None

    def send(self, message: Plain) -> None:
        if os.getpid() != self._owner:
            # Replies would go astray, and the owner would not know what had been sent.
            raise RuntimeError("a forked process cannot use its parent's link to the candidate")
        try:
            payload = wire.encode(message)
        except wire.WireError as error:
            raise TypeError(str(error)) from None
        self.write_frame(payload)

    def receive(self) -> Plain:
        try:
            return wire.decode(self.read_frame(wire.MAX_BYTES))
        except wire.WireError as error:
            raise ChannelError(str(error)) from None

    @contextmanager
    def until(self, deadline: float) -> Iterator[None]:
        self._deadline = deadline
        try:
            yield
        finally:
            self._deadline = None
            with suppress(OSError):  # It may have been closed.
                self.link.settimeout(None)

    def write_frame(self, payload: bytes) -> None:
        try:
            if self._deadline is not None:
                self._wait_no_longer_than(self._deadline)
            self.link.sendall(frames.frame(payload), socket.MSG_NOSIGNAL)
        except TimeoutError:
            raise  # from the deadline, or an alarm of the job's own
        except OSError:
            raise self._hung_up() from None

    def read_frame(self, max_bytes: int) -> bytes:
        start = frames.LENGTH.size
        self._unread = self._unread or self._read()  # Usually the whole frame.
        if len(self._unread) < start:
            self._read_up_to(start)
        end = start + frames.LENGTH.unpack_from(self._unread)[0]
        if end - start > max_bytes:
            raise ChannelError(f"the data is larger than {max_bytes >> 20} MB")
        if len(self._unread) < end:
            self._read_up_to(end)
        payload, self._unread = self._unread[start:end], self._unread[end:]
        return payload

    def _read_up_to(self, size: int) -> None:
        chunks, held = [self._unread], len(self._unread)
        while held < size:
            chunks.append(self._read())
            held += len(chunks[-1])
        self._unread = b"".join(chunks)

    def _read(self) -> bytes:
        try:
            if self._deadline is not None:
                self._wait_no_longer_than(self._deadline)
            chunk = self.link.recv(_READ_BYTES)
        except TimeoutError:
            raise
        except OSError:
            raise self._hung_up() from None
        if not chunk:
            raise self._hung_up()
        return chunk

    def _wait_no_longer_than(self, deadline: float) -> None:
        if (seconds := deadline - time.monotonic()) <= 0:
            raise TimeoutError
        self.link.settimeout(min(seconds, _LONGEST_WAIT))

    def _hung_up(self) -> ChannelError:
        self.peer_hung_up = True
        return ChannelError("the other process is gone")
