"""The supervisor's end of its link to a job."""

import asyncio
import socket
from collections.abc import Iterator

from atoll.sandbox import frames, wire
from atoll.sandbox.interface import Plain

_READ_BYTES = 1 << 16


class Control:
    """Never blocks. Sends at once what the socket has room for, and the rest as the job reads."""

    def __init__(self, link: socket.socket) -> None:
        link.setblocking(False)
        self.link = link
        self.is_behind = False
        """Whether the job has left so much unread that there is no room."""
        self._loop = asyncio.get_running_loop()
        self._unsent = bytearray()
        self._unread = bytearray()

    def send(self, message: Plain) -> None:
        self._unsent += frames.pack(message)
        self._flush()

    def read(self) -> bool:
        """Whether there was anything to read."""
        try:
            chunk = self.link.recv(_READ_BYTES)
        except BlockingIOError:
            return False
        except OSError:
            chunk = b""
        if not chunk:
            self._loop.remove_reader(self.link.fileno())
        self._unread += chunk
        return bool(chunk)

    def messages(self) -> Iterator[bytes | None]:
        """Those that have been read in full. None stands for one that is too large, and is last."""
        start = frames.LENGTH.size
        while len(self._unread) >= start:
            (size,) = frames.LENGTH.unpack_from(self._unread)
            if size > wire.MAX_BYTES + 1:
                yield None
                return
            if len(self._unread) < start + size:
                return
            message = bytes(self._unread[start : start + size])
            del self._unread[: start + size]
            yield message

    def close(self) -> None:
        self._unsent.clear()
        self._watch_for_room()
        self._loop.remove_reader(self.link.fileno())
        self.link.close()

    def _flush(self) -> None:
        try:
            del self._unsent[: self.link.send(self._unsent)]
        except BlockingIOError:
            pass
        except OSError:  # The job has shut its end.
            self._unsent.clear()
        self._watch_for_room()

    def _watch_for_room(self) -> None:
        if self._unsent and not self.is_behind:
            self._loop.add_writer(self.link.fileno(), self._flush)
        elif self.is_behind and not self._unsent:
            self._loop.remove_writer(self.link.fileno())
        self.is_behind = bool(self._unsent)
