"""Lets `multiprocessing` work without /dev/shm, which all jobs would share."""

import ctypes
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

from atoll.sandbox.inside.linux import libc


def _adapt_multiprocessing() -> None:
    """Its locks and shared memory become files in the job's own temporary folder."""
    native, named, heap, context = map(
        _internals, ("_multiprocessing", "_posixshmem", ".heap", ".context")
    )
    native.SemLock = type("SemLock", (native.SemLock,), {"__new__": _new_lock})
    named.shm_open = lambda name, flags, mode=0o600: os.open(_file_for(name), flags, mode)
    named.shm_unlink = lambda name: os.unlink(_file_for(name))
    heap.Arena._dir_candidates = []
    # Only a fork can inherit such a lock, so that is what each start method does.
    methods = context._concrete_contexts
    methods.update(dict.fromkeys(methods, methods["fork"]))
    context._default_context._default_context = methods["fork"]


def adapt_when_imported() -> None:
    """Spares the jobs that never use it the weight of all that it imports."""
    if "multiprocessing" in sys.modules:
        _adapt_multiprocessing()
    else:
        sys.meta_path.insert(0, _Finder())


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name == "multiprocessing.context" else None
        if spec and spec.origin:
            spec.loader = _AdaptingLoader(name, spec.origin)
        return spec


class _AdaptingLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _adapt_multiprocessing()


def _internals(module: str) -> Any:
    return import_module(module, "multiprocessing")


def _new_lock(cls: Any, kind: int, value: int, maximum: int, name: str, unlink: bool) -> Any:
    import mmap
    import tempfile

    with tempfile.TemporaryFile() as file:
        file.truncate(mmap.PAGESIZE)
        memory = mmap.mmap(file.fileno(), mmap.PAGESIZE)
    address = ctypes.addressof(ctypes.c_char.from_buffer(memory))
    libc.sem_init(ctypes.c_void_p(address), 1, value)
    lock = cls._rebuild(address, kind, maximum, None)
    lock.memory = memory
    return lock


def _file_for(name: str) -> str:
    return os.path.join(os.environ["TMPDIR"], name.lstrip("/"))
