"""Lets `multiprocessing` work without /dev/shm, which all jobs would share."""

import ctypes
import importlib
import mmap
import tempfile
from typing import Any

from atoll.sandbox.inside.linux import libc


def use_temporary_files() -> None:
    """Its locks and shared values then work between forked processes."""
    native: Any = importlib.import_module("_multiprocessing")
    heap: Any = importlib.import_module("multiprocessing.heap")

    def create(cls: Any, kind: int, value: int, maximum: int, name: str, unlink: bool) -> Any:
        with tempfile.TemporaryFile() as file:
            file.truncate(mmap.PAGESIZE)
            memory = mmap.mmap(file.fileno(), mmap.PAGESIZE)
        address = ctypes.addressof(ctypes.c_char.from_buffer(memory))
        libc.sem_init(ctypes.c_void_p(address), 1, value)
        lock = cls._rebuild(address, kind, maximum, None)
        lock.memory = memory
        return lock

    native.SemLock = type("SemLock", (native.SemLock,), {"__new__": create})
    heap.Arena._dir_candidates = []
    importlib.import_module("multiprocessing").set_start_method("fork")
