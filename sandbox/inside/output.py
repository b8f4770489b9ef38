"""What a job prints."""

import os

_KEPT_BYTES = 1 << 16


class Output:
    """The reading end of its pipe. A flood keeps its head and its tail."""

    def __init__(self, descriptor: int) -> None:
        os.set_blocking(descriptor, False)
        self.descriptor = descriptor
        self.size = 0
        self._head = b""
        self._tail = b""

    def read(self) -> bool:
        """Whether there was anything to read."""
        try:
            chunk = os.read(self.descriptor, _KEPT_BYTES)
        except BlockingIOError:
            return False
        self.size += len(chunk)
        room = _KEPT_BYTES - len(self._head)
        self._head += chunk[:room]
        self._tail = (self._tail + chunk[room:])[-_KEPT_BYTES:]
        return bool(chunk)

    def text(self) -> str:
        lost = self.size - len(self._head) - len(self._tail)
        gap = f"\n[{lost:,} bytes left out]\n".encode() if lost else b""
        return (self._head + gap + self._tail).decode(errors="replace")
