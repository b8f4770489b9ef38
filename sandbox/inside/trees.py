"""Which processes belong to a job, and how to end them all at once."""

import os
import signal
from contextlib import suppress
from typing import Protocol

from atoll.sandbox.inside import linux

_NOBODY = 65534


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
        return list(filter(self.holds, linux.process_ids())) if self.is_alive() else []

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
        os.setresuid(_NOBODY, self._user, 0)
        try:
            with suppress(ProcessLookupError):
                os.kill(-1, signal.SIGKILL)
        finally:
            os.setresuid(0, 0, 0)

    def _holds(self, pid: int) -> bool:
        try:
            return os.stat(f"/proc/{pid}").st_uid == self._user
        except OSError:
            return False


def _exists(target: int) -> bool:
    try:
        os.kill(target, 0)
    except OSError:
        return False
    return True
