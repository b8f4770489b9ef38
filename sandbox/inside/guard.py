"""Rules on the calls that the native filter refers here: a job may touch only what is its own."""

import errno
import fcntl
import os
import select
import stat
import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from ctypes import c_int

from atoll.sandbox.inside import linux, syscalls
from atoll.sandbox.inside.seccomp import AIMED_AT_A_PROCESS
from atoll.sandbox.inside.trees import GroupTree

_RECEIVE, _SEND = 0xC0502100, 0xC0182101
_NOTICE = struct.Struct("QIIiIQ6Q")
_VERDICT = struct.Struct("QqiI")
_DONE, _CONTINUE = 0, 1
_AT_FDCWD, _AT_SYMLINK_NOFOLLOW = -100, 0x100
_MAX_GROUPS = 4096


class Guard:
    def __init__(self) -> None:
        self.areas: dict[GroupTree, str] = {}
        self._numbers = syscalls.this_machine()[1]
        self._names = {number: name for name, number in self._numbers.items()}

    def serve(self, listener: int, server: int) -> None:
        """Rule on one call, made under the filter of the fork server with this process id."""
        waiting = select.poll()
        waiting.register(listener, select.POLLIN)
        if not any(events & select.POLLIN for _, events in waiting.poll(0)):
            return  # The server is gone, and receiving would block.
        with suppress(FileNotFoundError, InterruptedError):  # The caller may die at any time.
            notice = fcntl.ioctl(listener, _RECEIVE, bytes(_NOTICE.size))
            ticket, caller, _, number, _, _, *arguments = _NOTICE.unpack(notice)
            try:
                error, flags = 0, self._rule(self._names[number], caller, arguments, server)
            except OSError as refusal:
                error, flags = -(refusal.errno or errno.EPERM), 0
            fcntl.ioctl(listener, _SEND, _VERDICT.pack(ticket, 0, error, flags))

    def _rule(self, call: str, caller: int, arguments: Sequence[int], server: int) -> int:
        group = os.getpgid(caller)
        if group == server and call == "setsid":
            return _CONTINUE  # A new job leaves its server's session.
        tree = next((tree for tree in self.areas if group in tree.groups), None)
        if tree is None or tree.is_dying:
            raise PermissionError
        first, second = (c_int(argument).value for argument in arguments[:2])
        if call in AIMED_AT_A_PROCESS:
            if not (tree.holds(first) if first > 0 else -first in tree.groups):
                raise OSError(errno.ESRCH, "not in this job")
        elif call == "setsid":
            _note_group(tree, caller, 0, 0)
        elif call == "setpgid":
            _note_group(tree, caller, first, second)
        else:
            # A path in the job's memory could change after a check, so the guard acts for it.
            self._change_file(call, caller, arguments, self.areas[tree])
            return _DONE
        return _CONTINUE

    def _change_file(self, call: str, caller: int, arguments: Sequence[int], area: str) -> None:
        if call == "chmod":
            arguments = [_AT_FDCWD, *arguments]
        elif call == "fchmod":
            arguments = [arguments[0], 0, arguments[1]]
        folder, path, change = c_int(arguments[0]).value, arguments[1], arguments[2]
        follow = call != "utimensat" or not arguments[3] & _AT_SYMLINK_NOFOLLOW
        with _own_file(caller, folder, path, area, follow) as file:
            if call == "utimensat":
                times = _peek(caller, change, 32).ljust(32, b"\0") if change else 0
                linux.syscall(self._numbers[call], _AT_FDCWD, file.encode(), times, 0)
            else:
                # The supervisor must still be able to measure and collect it.
                kept = stat.S_IRWXU if os.path.isdir(file) else stat.S_IRUSR
                os.chmod(file, change & 0o777 | kept)


def _note_group(tree: GroupTree, caller: int, pid: int, group: int) -> None:
    pid = pid or linux.status_field(caller, b"Tgid")
    if not tree.holds(pid) or len(tree.groups) > _MAX_GROUPS:
        raise PermissionError
    if group in (0, pid):
        tree.groups.add(pid)
    elif group not in tree.groups:
        raise PermissionError


@contextmanager
def _own_file(caller: int, folder: int, address: int, area: str, follow: bool) -> Iterator[str]:
    """A name for the file that a call means, which stays true whatever the job renames."""
    target = f"/proc/{caller}/cwd" if folder == _AT_FDCWD else f"/proc/{caller}/fd/{folder}"
    if address:
        path = os.fsdecode(_peek(caller, address, 4096).partition(b"\0")[0])
        target = os.path.join(target, path.replace("/proc/self/", f"/proc/{caller}/", 1))
    descriptor = os.open(target, os.O_PATH | (0 if follow or not address else os.O_NOFOLLOW))
    try:
        file = f"/proc/self/fd/{descriptor}"
        if not os.readlink(file).startswith(area + "/"):
            raise PermissionError
        yield file
    finally:
        os.close(descriptor)


def _peek(caller: int, address: int, size: int) -> bytes:
    if address >> 63:
        raise OSError(errno.EFAULT, "not an address")
    with open(f"/proc/{caller}/mem", "rb", buffering=0) as memory:
        return os.pread(memory.fileno(), size, address)
