"""Which processes belong to a job, and how to end them all at once."""

import os
import signal
import time
from contextlib import suppress
from functools import lru_cache
from typing import Protocol

from atoll.sandbox.inside import linux, syscalls

_NOBODY = 65534
_CENSUS_SECONDS = 0.01


class Tree(Protocol):
    def members(self) -> list[int]: ...

    def is_alive(self) -> bool: ...

    def kill(self) -> None: ...


class GroupTree:
    """A job is a set of process groups. The guard reports each new one before it exists."""

    def __init__(self, leader: int) -> None:
        self.groups = {leader}
        self.is_dying = False

    def holds(self, pid: int) -> bool:
        try:
            return os.getpgid(pid) in self.groups
        except OSError:
            return False

    def members(self) -> list[int]:
        if not self.is_alive():
            return []
        census = _processes_by_group(time.monotonic() // _CENSUS_SECONDS)
        return [pid for group in self.groups for pid in census.get(group, ())]

    def is_alive(self) -> bool:
        # A number that has fallen free must be forgotten before a stranger's process gets it.
        self.groups = {group for group in self.groups if _exists(-group) or _exists(group)}
        return bool(self.groups)

    def kill(self) -> None:
        self.is_dying = True
        for group in self.groups:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(group, signal.SIGKILL)


class UserTree:
    """In a container, a job is whatever runs under its user id."""

    def __init__(self, user: int) -> None:
        self._user = user

    def members(self) -> list[int]:
        return list(filter(self._holds, linux.process_ids()))

    def is_alive(self) -> bool:
        return bool(self.members())

    def kill(self) -> None:
        # As the job's user, "every process" means the job's, and no fork can outrun the signal.
        _set_this_threads_ids(_NOBODY, self._user, 0)
        try:
            with suppress(ProcessLookupError):
                os.kill(-1, signal.SIGKILL)
        finally:
            _set_this_threads_ids(0, 0, 0)

    def _holds(self, pid: int) -> bool:
        try:
            return os.stat(f"/proc/{pid}").st_uid == self._user
        except OSError:
            return False


@lru_cache(maxsize=1)
def _processes_by_group(period: float) -> dict[int, list[int]]:
    """Looks at the whole machine, so the jobs that are measured in one period share the result."""
    census: dict[int, list[int]] = {}
    for pid in _process_ids(linux.forks_so_far() or period):
        try:
            census.setdefault(os.getpgid(pid), []).append(pid)
        except OSError:
            continue
    return census


@lru_cache(maxsize=1)
def _process_ids(forks: float) -> list[int]:
    """Listing them is most of a census, and can find nothing new until something has forked."""
    return linux.process_ids()


def _set_this_threads_ids(real: int, effective: int, saved: int) -> None:
    """`os.setresuid` would also change the threads that are measuring other jobs."""
    linux.syscall(syscalls.this_machine()[1]["setresuid"], real, effective, saved)


def _exists(target: int) -> bool:
    try:
        os.kill(target, 0)
    except OSError:
        return False
    return True
