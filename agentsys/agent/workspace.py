"""An agent's files. They live in the journal, so no tool ever touches the host's disk."""

import posixpath
from pathlib import PurePosixPath

from atoll.agentsys.engine.run import Run
from atoll.agentsys.journal.events import Edited, Manifest
from atoll.agentsys.journal.island import Turn
from atoll.agentsys.journal.store import manifest_of
from atoll.sandbox.interface import Files

SCRATCH = "scratch/"
MOST_FILES = 1000
LONGEST_PATH = 200
MOST_KEPT_BYTES = 2 << 20
"""Of what one analysis writes, since the journal keeps every version."""


class ToolError(Exception):
    """A call that cannot be carried out. The agent is told why, and how to put it right."""


class Workspace:
    def __init__(self, run: Run, turn: Turn) -> None:
        self._run = run
        self._turn = turn
        self._task = run.state.task

    @property
    def manifest(self) -> Manifest:
        return self._turn.agent.workspace

    @property
    def program(self) -> Manifest:
        """The files that a commit takes."""
        return {path: digest for path, digest in self.manifest.items() if self.commits(path)}

    def commits(self, path: str) -> bool:
        task = self._task
        if task.main_file:
            return path == task.main_file
        return path in task.program or not path.startswith(SCRATCH)

    def read(self, path: str) -> bytes:
        name = clean(path)
        digest = self.manifest.get(name) or self._task.public.get(name)
        if digest is None:
            known = [*self.manifest, *self._task.public]
            raise ToolError(f"There is no file {name!r}. The files are: {', '.join(known[:100])}.")
        return self._run.journal.content(digest)

    def write(self, path: str, content: bytes) -> str:
        """Return the path as the workspace spells it."""
        name = clean(path)
        if name not in self.manifest:
            self._check_new(name)
            if len(self.manifest) >= MOST_FILES:
                raise ToolError(f"The workspace is full: it holds {MOST_FILES} files.")
        self._record({**self.manifest, **self._run.journal.keep({name: content})})
        return name

    def restore(self, program: Manifest) -> None:
        """Swap in another program. Scratch files that stand in its way go."""
        scratch = {
            path: digest
            for path, digest in self.manifest.items()
            if not self.commits(path) and not any(_nested(path, other) for other in program)
        }
        self._record({**scratch, **program})

    def replace(self, files: Files) -> list[str]:
        """Take over what an analysis left, and return the changes that cannot be kept."""
        now = manifest_of(files)
        manifest = {path: digest for path, digest in self.manifest.items() if path in now}
        changed = [path for path in now if now[path] != manifest.get(path)]
        room, dropped = MOST_KEPT_BYTES, []
        for path in sorted(changed, key=lambda path: (not self.commits(path), len(files[path]))):
            if self._usable(path) and len(files[path]) <= room:
                manifest |= self._run.journal.keep({path: files[path]})
                room -= len(files[path])
            else:
                dropped.append(path)
        if manifest != self.manifest:
            self._record(manifest)
        return dropped

    def _usable(self, path: str) -> bool:
        try:
            return path in self.manifest or (clean(path) == path and path not in self._task.public)
        except ToolError:
            return False

    def _check_new(self, name: str) -> None:
        if name in self._task.public:
            raise ToolError(f"{name!r} is a public file, and read-only.")
        for other in (*self.manifest, *self._task.public):
            if _nested(name, other):
                raise ToolError(f"{name!r} cannot be a file while {other!r} is one.")

    def _record(self, manifest: Manifest) -> None:
        self._run.record(Edited(island=self._turn.assignment.island, files=manifest))


def _nested(one: str, other: str) -> bool:
    return one.startswith(f"{other}/") or other.startswith(f"{one}/")


def clean(path: str) -> str:
    """Spell a path in the one way that is safe to write out under a folder, on any system."""
    name = posixpath.normpath(path.strip())
    parts = PurePosixPath(name.lower()).parts
    if not parts or posixpath.isabs(name) or ".." in parts:
        raise ToolError(f"{path!r} is not inside the workspace. Give a relative path to a file.")
    unfit = not name.isprintable() or len(name.encode()) > LONGEST_PATH
    if unfit or ".git" in parts or {"\\", ":"} & set(name):
        raise ToolError(f"{path[:LONGEST_PATH]!r} is not a usable file name.")
    return name
