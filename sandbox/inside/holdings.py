"""What a job's processes keep alive through descriptors and mappings, beyond its folder."""

import os
import re
import socket
import stat
from contextlib import suppress

from atoll.sandbox.inside import linux

GONE = (FileNotFoundError, ProcessLookupError)

_BLOCK = 4096
_PIPE_BYTES = 1 << 16
with socket.socket(socket.AF_UNIX) as _sample:
    _SOCKET_BYTES = _sample.getsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF)
_DELETED_MAPPING = re.compile(rb"^(?:\S+ ){4}(\d+) +(/.*) \(deleted\)$", re.MULTILINE)


class Holdings:
    """Sizes are by inode, so that what several processes hold counts once."""

    def __init__(self, area: str) -> None:
        self.deleted: dict[int, int] = {}
        self.buffers: dict[int, int] = {}
        """Pipes and sockets, taken to be full."""
        # The kernel does not tell the size of what the rest stand for.
        self.has_shared_memory = False
        self.has_files_in_transit = False
        self._mapped: set[int] = set()
        self._area = os.fsencode(area)

    @property
    def only_mapped(self) -> set[int]:
        """The deleted files that no descriptor leads to."""
        return self._mapped - self.deleted.keys()

    def add(self, thread: int) -> None:
        for link in ("exe", *(f"fd/{number}" for number in os.listdir(f"/proc/{thread}/fd"))):
            with suppress(*GONE):
                self._add_file(thread, link)
        maps = linux.report(thread, "maps")
        for inode, path in _DELETED_MAPPING.findall(maps) if b" (deleted)" in maps else ():
            if path.startswith(self._area):
                self._mapped.add(int(inode))
            elif path == b"/dev/zero" or path.startswith(b"/memfd:"):
                self.has_shared_memory = True

    def _add_file(self, thread: int, link: str) -> None:
        status = os.stat(f"/proc/{thread}/{link}")
        if stat.S_ISREG(status.st_mode) and status.st_nlink == 0:
            self.deleted[status.st_ino] = size_on_disk(status)
        elif stat.S_ISFIFO(status.st_mode):
            self.buffers[status.st_ino] = _PIPE_BYTES
        elif stat.S_ISSOCK(status.st_mode):
            self.buffers[status.st_ino] = _SOCKET_BYTES
            if linux.number_after(b"scm_fds:", linux.report(thread, link.replace("fd", "fdinfo"))):
                self.has_files_in_transit = True


def size_on_disk(status: os.stat_result) -> int:
    return max(status.st_blocks * 512, _BLOCK)
