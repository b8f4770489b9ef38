"""Measures a job from outside. What it has hidden from measurement counts as over the limit."""

import os
from collections.abc import Callable
from contextlib import suppress

from atoll.sandbox.inside import linux
from atoll.sandbox.inside.folders import walk
from atoll.sandbox.inside.holdings import GONE, Holdings, size_on_disk
from atoll.sandbox.interface import Limits

MAX_FILES = 20_000

# Ordinary programs load a library and then delete it. No one file can pass the disk limit.
_UNSIZED_FILES = 3


class Meter:
    def __init__(self, area: str, limits: Limits) -> None:
        self._area = area
        self._memory, self._disk = limits.memory_mb << 20, limits.disk_mb << 20
        self._machines_memory = _Rise(linux.shared_memory)
        self._machines_disk = _Rise(lambda: _disk_in_use(area))

    def seems_heavy(self, threads: list[int]) -> bool:
        """Quick and never waits, but counts a shared page once for each process."""
        return sum(map(_footprint, threads)) > self._memory

    def left_too_much(self) -> bool:
        """For a job that has ended."""
        return _exceeds_disk(self._area, {}, self._disk)

    def exceeded(self, threads: list[int]) -> str | None:
        """The limit that the job is over, if any. A job that is forking keeps this waiting."""
        held = Holdings(self._area)
        for thread in threads:
            try:
                held.add(thread)
            except GONE:
                continue
            except PermissionError:
                if _footprint(thread):  # Otherwise it is only dying.
                    return "disk_mb"
        if _exceeds_memory(threads, self._memory - sum(held.buffers.values())):
            return "memory_mb"
        if held.has_shared_memory and self._machines_memory.so_far() > self._memory:
            return "memory_mb"
        is_unsized = held.has_files_in_transit or len(held.only_mapped) > _UNSIZED_FILES
        if is_unsized and self._machines_disk.so_far() > self._disk:
            return "disk_mb"
        return "disk_mb" if _exceeds_disk(self._area, held.deleted, self._disk) else None


class _Rise:
    """The growth of a figure of the whole machine, which stands in for a size that is kept back."""

    def __init__(self, read: Callable[[], int]) -> None:
        self._read = read
        self._lowest = read()

    def so_far(self) -> int:
        now = self._read()
        self._lowest = min(self._lowest, now)
        return now - self._lowest


def live_threads(members: list[int]) -> tuple[list[int], int]:
    """A thread to measure each process by, as its first may have ended; and the count of all."""
    chosen, count = [], 0
    for pid in members:
        with suppress(*GONE):
            threads = [int(name) for name in os.listdir(f"/proc/{pid}/task")]
            count += len(threads)
            chosen += threads[:1] if len(threads) < 2 or _footprint(pid) else threads[1:2]
    return chosen, count


def _disk_in_use(area: str) -> int:
    disk = os.statvfs(os.path.dirname(area))
    return (disk.f_blocks - disk.f_bfree) * disk.f_frsize


def _exceeds_memory(threads: list[int], limit: int) -> bool:
    return sum(map(_footprint, threads)) > limit and sum(map(_share, threads)) > limit


def _exceeds_disk(area: str, deleted: dict[int, int], limit: int) -> bool:
    sizes = dict(deleted)
    try:
        for count, (_, status) in enumerate(walk(area)):
            if count > MAX_FILES:
                return True
            sizes[status.st_ino] = size_on_disk(status)
    except OSError:
        return True
    return sum(sizes.values()) > limit


def _footprint(thread: int) -> int:
    try:
        return _bytes_in(thread, "status", b"VmRSS", b"VmSwap", b"VmPTE")
    except GONE:
        return 0


def _share(thread: int) -> int:
    try:
        # Pages of libraries and other files are only cache.
        pages = _bytes_in(thread, "smaps_rollup", b"Pss_Anon", b"Pss_Shmem", b"SwapPss")
        return pages + _bytes_in(thread, "status", b"VmPTE")
    except OSError:
        return _footprint(thread)


def _bytes_in(thread: int, report: str, *fields: bytes) -> int:
    text = linux.report(thread, report)
    return sum(linux.number_after(b"\n" + field + b":", text) for field in fields) << 10
