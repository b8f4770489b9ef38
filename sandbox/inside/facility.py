"""What all jobs of one supervisor have in common."""

import asyncio
import itertools
import os
import py_compile
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import cache_from_source

from atoll.sandbox.inside.clock import Clock
from atoll.sandbox.inside.folders import Shared, require_room, walk
from atoll.sandbox.inside.guard import Guard
from atoll.sandbox.inside.linux import Unsupported
from atoll.sandbox.inside.mounts import admit_to_container
from atoll.sandbox.inside.servers import Server
from atoll.sandbox.inside.settings import Settings
from atoll.sandbox.inside.trees import GroupTree, Tree, UserTree
from atoll.sandbox.interface import Mount

_USER_IDS = range(10_000, 60_000)


class Facility:
    def __init__(self, settings: Settings) -> None:
        self.root = settings["root"]
        self.mounts = [Mount(**fields) for fields in settings["mounts"]]
        self.clocks: set[Clock] = set()
        """One for each job that has begun and not ended."""
        self._settings = settings
        self._in_container = settings["kind"] == "docker"
        self._guard = Guard() if settings["kind"] == "native" else None
        self._servers: dict[tuple[str, bool], Server] = {}
        self._editions = itertools.count()
        self._tasks: set[asyncio.Task[None]] = set()
        # The kernel counts a user's processes across containers, so each starts somewhere else.
        self._free_users = deque(_USER_IDS if self._in_container else ())
        self._free_users.rotate(int.from_bytes(os.urandom(4)))
        for name in ("public", "private", "jobs"):
            os.mkdir(f"{self.root}/{name}", 0o711)
        _compile_the_rest(f"{self.root}/code")
        if self._in_container:
            # CUDA cannot start without /proc.
            _seal_container(self.root, left_open=["/proc"] if settings["gpu"] else [])
            for mount in self.mounts:
                admit_to_container(mount)

    def server(self, compartment: str, lean: bool) -> Server:
        if (key := (compartment, lean)) not in self._servers:
            self._servers[key] = Server(self._settings, compartment, lean, self._guard)
        return self._servers[key]

    def new_shared(self) -> Shared:
        return Shared(self.root, next(self._editions), by_user_id=self._in_container)

    def require_room_to_share(self) -> None:
        """A job that fills the disk would fail those beside it, so all are to be run again."""
        if sum(not clock.is_paused for clock in self.clocks) > 1:
            require_room(self.root)

    def keep(self, task: asyncio.Task[None]) -> asyncio.Task[None]:
        """Hold on to a task, and make its failure the supervisor's."""
        self._tasks.add(task)
        task.add_done_callback(self._settle)
        return task

    @contextmanager
    def user(self) -> Iterator[int | None]:
        """In a container, a user id that no other job has."""
        if not self._in_container:
            yield None
            return
        user = self._free_users.popleft()
        yield user
        self._free_users.append(user)

    @contextmanager
    def tree(self, leader: int, user: int | None, area: str) -> Iterator[Tree]:
        if user is not None:
            yield UserTree(user)
            return
        guarded = {} if self._guard is None else self._guard.areas
        guarded[tree := GroupTree(leader)] = area
        yield tree
        del guarded[tree]

    def _settle(self, task: asyncio.Task[None]) -> None:
        self._tasks.remove(task)
        if not task.cancelled():
            task.result()


def _compile_the_rest(code: str) -> None:
    """Jobs cannot write bytecode, and what was shipped may be for another version of Python."""
    for path, _ in list(walk(code)):
        if path.endswith(".py") and not os.path.exists(cache_from_source(path)):
            py_compile.compile(path, quiet=2)


def _seal_container(root: str, left_open: list[str]) -> None:
    """Close to jobs every writable mount, and /proc, where they would see each other."""
    os.chmod(root, 0o711)
    with open("/proc/mounts") as table:
        mounts = [line.split() for line in table]
    needed = ("/", "/dev", os.path.dirname(root), *left_open)
    for _, path, _, options, *_ in mounts:
        is_needed = path in needed or path.startswith("/sys/")
        if "rw" in options.split(",") and os.path.isdir(path) and not is_needed:
            # Modes below /proc belong to the whole machine; that of its top is the container's.
            if path.startswith("/proc/"):
                continue
            try:
                os.chmod(path, 0o700)
            except OSError as error:
                raise Unsupported(
                    f"This engine does not let the sandbox close {path} ({error.strerror}). "
                    "Use sandbox.kind=native."
                ) from None
