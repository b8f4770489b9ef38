"""What the supervisor sends to a job."""

import asyncio
import socket


class Outbox:
    """Sends at once what the socket has room for, and the rest as the job reads."""

    def __init__(self, link: socket.socket) -> None:
        self.is_blocked = False
        self._link = link
        self._unsent = bytearray()

    def put(self, data: bytes) -> None:
        self._unsent += data
        self._send()

    def close(self) -> None:
        self._unsent.clear()
        self._watch_for_room()

    def _send(self) -> None:
        try:
            del self._unsent[: self._link.send(self._unsent)]
        except BlockingIOError:
            pass
        except OSError:  # The job has shut its end, or is gone.
            self._unsent.clear()
        self._watch_for_room()

    def _watch_for_room(self) -> None:
        if self._unsent and not self.is_blocked:
            asyncio.get_running_loop().add_writer(self._link, self._send)
        elif self.is_blocked and not self._unsent:
            asyncio.get_running_loop().remove_writer(self._link)
        self.is_blocked = bool(self._unsent)
