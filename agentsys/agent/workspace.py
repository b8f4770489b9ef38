"""An agent's files. They live in the journal, so no tool ever touches the host's disk."""

import posixpath
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from weakref import WeakKeyDictionary

from atoll.agentsys.agent.browsing import outline
from atoll.agentsys.engine.run import Run
from atoll.agentsys.journal.events import Edited, Manifest
from atoll.agentsys.journal.island import Turn
from atoll.agentsys.journal.store import manifest_of
from atoll.sandbox.interface import Files
from atoll.sandbox.names import is_plain_name
from atoll.tasks.editable import Editable, Refused

SCRATCH = "scratch/"
MOST_FILES = 2000
LONGEST_PATH = 200
MOST_KEPT_BYTES = 2 << 20
"""Of what one analysis writes, since the journal keeps every version."""

_RULES = WeakKeyDictionary[Run, Editable]()


class ToolError(Exception):
    """A call that cannot be carried out. The agent is told why, and how to put it right."""


@dataclass(frozen=True, slots=True)
class Losses:
    """What an analysis did that was not kept."""

    dropped: list[str] = field(default_factory=list)
    refused: dict[str, str] = field(default_factory=dict)
    """Why, by path."""


class Workspace:
    """Every new version of a program's file passes `_admit`, so every commit keeps the rules."""

    def __init__(self, run: Run, turn: Turn) -> None:
        self._run = run
        self._turn = turn
        self._task = run.state.task

    @property
    def manifest(self) -> Manifest:
        return self._turn.agent.workspace

    @property
    def editable(self) -> Editable:
        if self._run not in _RULES:
            start = self._run.journal.files(self._task.program)
            _RULES[self._run] = Editable.read(start, self._task.spec.editable)
        return _RULES[self._run]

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
        name = self._spelt(path)
        digest = self.manifest.get(name) or self._task.public.get(name)
        if digest is None:
            known = ", ".join(outline([*self.manifest, *self._task.public]))
            raise ToolError(f"There is no file {name!r}. The files are: {known}.")
        return self._run.journal.content(digest)

    def write(self, path: str, content: bytes | None) -> str:
        """Return the path as the workspace spells it. None deletes the file."""
        name = self._spelt(path)
        if name in self._task.public:
            raise ToolError(f"{name!r} is a public file, and read-only.")
        if content is None:
            self.read(name)
        elif name not in self.manifest:
            self._check_new(name)
        try:
            content = self._admit(name, content)
        except Refused as refusal:
            raise ToolError(f"Refused: {refusal}") from None
        manifest = dict(self.manifest)
        self._put(manifest, name, content)
        self._record(manifest)
        return name

    def restore(self, program: Manifest) -> None:
        """Swap in a commit's program. Scratch files that stand in its way go."""
        scratch = {
            path: digest
            for path, digest in self.manifest.items()
            if not self.commits(path) and not _in_the_way(path, program)
        }
        self._record({**scratch, **program})

    def replace(self, files: Files) -> Losses:
        """Take over what an analysis left, as far as it can be kept."""
        manifest, now = dict(self.manifest), manifest_of(files)
        changed = [path for path in now if now[path] != manifest.get(path)]
        changed.sort(key=lambda path: (not self.commits(path), len(files[path])))
        room, losses = MOST_KEPT_BYTES, Losses()
        for path in [*sorted(manifest.keys() - now.keys()), *changed]:
            try:
                content = self._admit(path, files.get(path))
                self._refuse_build_products(path)
            except Refused as refusal:
                losses.refused[path] = str(refusal)
                continue
            # A file whose deletion was refused may stand where the script made a folder.
            blocked = _in_the_way(path, (kept for kept in losses.refused if kept in manifest))
            if self._usable(path) and not blocked and len(content or b"") <= room:
                self._put(manifest, path, content)
                room -= len(content or b"")
            else:
                losses.dropped.append(path)
        self._record(manifest)
        return losses

    def _admit(self, path: str, content: bytes | None) -> bytes | None:
        if not self.commits(path):
            return content
        digest = self.manifest.get(path)
        old = self._run.journal.content(digest) if digest else None
        return content if content == old else self.editable.admit(path, old, content)

    def _refuse_build_products(self, path: str) -> None:
        """An analysis that builds the program leaves files that are no part of its source."""
        is_new = path not in self.manifest and path not in self._task.program
        if self._task.spec.build and is_new and self.commits(path):
            raise Refused(
                f"{path} is new, and is taken for a product of the build. Add a file to the "
                f"program with `write`, and keep others under {SCRATCH}."
            )

    def _put(self, manifest: dict[str, str], path: str, content: bytes | None) -> None:
        if content is None:
            del manifest[path]
        else:
            manifest |= self._run.journal.keep({path: content})

    def _spelt(self, path: str) -> str:
        """The task's own files may have names that an agent could not give."""
        if path in self.manifest or path in self._task.public:
            return path
        name = clean(path)
        dataset = self._task.spec.data.get(name.partition("/")[0])
        if dataset and dataset.public:
            raise ToolError(f"{name!r} is large read-only data. Only running code can open it.")
        return name

    def _usable(self, path: str) -> bool:
        try:
            return path in self.manifest or (clean(path) == path and path not in self._task.public)
        except ToolError:
            return False

    def _check_new(self, name: str) -> None:
        if other := _in_the_way(name, (*self.manifest, *self._task.public)):
            raise ToolError(f"{name!r} cannot be a file while {other!r} is one.")
        if len(self.manifest) >= MOST_FILES:
            raise ToolError(f"The workspace is full: it holds {MOST_FILES} files.")

    def _record(self, manifest: Manifest) -> None:
        if manifest != self.manifest:
            island, base = self._turn.assignment.island, self._turn.agent.workspace_seq
            self._run.record(Edited(island=island, files=dict(sorted(manifest.items())), base=base))


def _in_the_way(path: str, others: Iterable[str]) -> str | None:
    """Return one of `others` that lies under the path, or that the path lies under."""
    nested = (one for one in others if one.startswith(f"{path}/") or path.startswith(f"{one}/"))
    return next(nested, None)


def clean(path: str) -> str:
    """Spell a path in the one way that is safe to write out under a folder, on any system."""
    name = posixpath.normpath(path.strip())
    parts = PurePosixPath(name.lower()).parts
    if not parts or posixpath.isabs(name) or ".." in parts:
        raise ToolError(f"{path!r} is not inside the workspace. Give a relative path to a file.")
    unfit = not is_plain_name(name) or len(name.encode()) > LONGEST_PATH
    if unfit or ".git" in parts or {"\\", ":"} & set(name):
        raise ToolError(f"{path[:LONGEST_PATH]!r} is not a usable file name.")
    return name
