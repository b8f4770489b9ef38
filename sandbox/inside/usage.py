"""Measures a job from outside. What it has hidden from measurement counts as over the limit."""

import os
import re
import stat
from contextlib import suppress

from atoll.sandbox.inside.folders import walk
from atoll.sandbox.inside.linux import number_after, status_field

MAX_FILES = 20_000

_BLOCK = 4096
_GONE = (FileNotFoundError, ProcessLookupError)
_DELETED_MAPPING = re.compile(rb"^(\w+)-(\w+) \S+ \S+ \S+ (\d+) +(/.*) \(deleted\)$", re.MULTILINE)


def live_threads(members: list[int]) -> tuple[list[int], int]:
    """A thread to measure each process by, as its first may have ended; and the count of all."""
    chosen, count = [], 0
    for pid in members:
        with suppress(*_GONE):
            threads = [int(name) for name in os.listdir(f"/proc/{pid}/task")]
            count += len(threads)
            chosen += threads[:1] if len(threads) < 2 or _resident(pid) else threads[1:2]
    return chosen, count


def exceeds_memory(threads: list[int], limit: int) -> bool:
    # Resident sizes are quick to read, but count a shared page once for each process.
    return sum(map(_resident, threads)) > limit and sum(map(_proportional, threads)) > limit


def exceeds_disk(area: str, threads: list[int], limit: int) -> bool:
    sizes: dict[int, int] = {}
    try:
        for count, (_, status) in enumerate(walk(area)):
            if count > MAX_FILES:
                return True
            sizes[status.st_ino] = _size(status)
    except OSError:
        return True
    for thread in threads:
        try:
            sizes = _deleted_mappings(thread, area) | sizes | _deleted_files(thread)
        except _GONE:
            continue
        except PermissionError:
            if _resident(thread):  # Otherwise it is only dying.
                return True
    return sum(sizes.values()) > limit


def _resident(thread: int) -> int:
    try:
        return status_field(thread, b"VmRSS") << 10
    except _GONE:
        return 0


def _proportional(thread: int) -> int:
    try:
        with open(f"/proc/{thread}/smaps_rollup", "rb") as summary:
            text = summary.read()
    except OSError:
        return _resident(thread)
    # Pages of libraries and other files are only cache.
    return (number_after(b"Pss_Anon:", text) + number_after(b"Pss_Shmem:", text)) << 10


def _size(status: os.stat_result) -> int:
    return max(status.st_blocks * 512, _BLOCK)


def _deleted_files(thread: int) -> dict[int, int]:
    sizes = {}
    for number in os.listdir(f"/proc/{thread}/fd"):
        with suppress(*_GONE):
            status = os.stat(f"/proc/{thread}/fd/{number}")
            if status.st_nlink == 0 and stat.S_ISREG(status.st_mode):
                sizes[status.st_ino] = _size(status)
    return sizes


def _deleted_mappings(thread: int, area: str) -> dict[int, int]:
    with open(f"/proc/{thread}/maps", "rb") as file:
        maps = file.read()
    return {
        int(inode): int(end, 16) - int(start, 16)
        for start, end, inode, path in _DELETED_MAPPING.findall(maps)
        if path.startswith(os.fsencode(area))
    }
