"""The few system calls that the standard library does not wrap."""

import ctypes
import os
import struct
from collections.abc import Iterable
from functools import partial

SET_PARENT_DEATH_SIGNAL = 1
SET_DUMPABLE = 4
SET_CHILD_SUBREAPER = 36
SET_NO_NEW_PRIVS = 38

PIDFD_OPEN = 434
_CLOSE_RANGE, _LAST_DESCRIPTOR = 436, os.sysconf("SC_OPEN_MAX")
_CAPABILITY_VERSION_3 = 0x20080522

libc = ctypes.CDLL(None, use_errno=True)
_syscall, _prctl, _sysinfo = libc.syscall, libc.prctl, libc.sysinfo
_SystemInfo = ctypes.c_char * 512


class Unsupported(Exception):
    """This machine lacks something that isolation needs. The message names the remedy."""


def syscall(number: int, *arguments: int | bytes) -> int:
    return _checked(_syscall(*_words(number, *arguments)))


def prctl(option: int, value: int) -> None:
    _checked(_prctl(*_words(option, value, 0, 0, 0)))


# A Python that is built to run on old systems, as conda's is, knows neither of these two calls.
pidfd_open = getattr(os, "pidfd_open", partial(syscall, PIDFD_OPEN))


def close_all_but(descriptors: Iterable[int]) -> None:
    """The standard streams stay open too."""
    start = 3
    for kept in (*sorted(descriptors), _LAST_DESCRIPTOR):
        # Such a Python's `closerange` tries every number, which takes 5 ms. It serves old kernels.
        if start < kept and _syscall(_CLOSE_RANGE, start, kept - 1, 0):
            os.closerange(start, kept)
        start = kept + 1


def drop_capabilities() -> None:
    header = ctypes.create_string_buffer(struct.pack("Ii", _CAPABILITY_VERSION_3, 0))
    _checked(libc.capset(header, bytes(24)))


def thread_count() -> int:
    """Of the whole machine."""
    return _system_figure(80, 2)


def shared_memory() -> int:
    """The whole machine's, in bytes."""
    return _system_figure(48, 8)


def process_ids() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdigit()]


def forks_so_far() -> int:
    """Of the whole machine. Each counts once its process can be listed. Zero if unknown."""
    try:
        return number_after(b"\nprocesses ", _read("/proc/stat"))
    except OSError:  # A service may be shown only the processes in /proc.
        return 0


def report(pid: int, name: str) -> bytes:
    return _read(f"/proc/{pid}/{name}")


def status_field(pid: int, name: bytes) -> int:
    return number_after(b"\n" + name + b":", report(pid, "status"))


def number_after(label: bytes, text: bytes) -> int:
    """Zero where the label is missing, as it is for a process that has no memory left."""
    _, found, rest = text.partition(label)
    return int(rest.split(None, 1)[0]) if found else 0


def _read(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.readall()


def _system_figure(offset: int, size: int) -> int:
    _checked(_sysinfo(info := _SystemInfo()))
    return int.from_bytes(info.raw[offset : offset + size], "little")


def _words(*arguments: int | bytes) -> list[ctypes.c_long | bytes]:
    return [ctypes.c_long(each) if isinstance(each, int) else each for each in arguments]


def _checked(result: int) -> int:
    if result < 0:
        code = ctypes.get_errno()
        raise OSError(code, os.strerror(code))
    return result
