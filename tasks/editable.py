"""What agents may change in a program: the files in `editable`, and the blocks between markers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from atoll.sandbox.interface import Files
from atoll.tasks.markers import WORD, Marked, MarkerError
from atoll.tasks.spec import SpecError
from atoll.tasks.task import Task
from atoll.tasks.wording import nearest

LISTED = 30
"""Paths or patterns in any one message."""

_RELATIVE = "Paths start inside the program's folder, as in lib/*.py."


class Refused(Exception):
    """A change that the task does not allow. The message, for an agent, names what it allows."""


@dataclass(frozen=True, slots=True)
class Editable:
    """The rules follow from the starting program, so no later version can loosen them."""

    patterns: Sequence[str] | None
    marked: Mapping[str, Marked]
    """The starting program's files that have blocks, of those that `patterns` allow."""

    @classmethod
    def of(cls, task: Task) -> "Editable":
        """Raises SpecError for a pattern or a marker that makes no sense."""
        try:
            _check_patterns(task)
            return cls.read(task.program, task.spec.editable)
        except ValueError as error:
            raise SpecError(f"{task.source}: {error}") from None

    @classmethod
    def read(cls, program: Files, patterns: Sequence[str] | None) -> "Editable":
        marked = {}
        for path, content in program.items():
            if WORD not in content or b"\0" in content or not cls(patterns, {}).allows(path):
                continue
            try:
                marked[path] = Marked.parse(content)
            except MarkerError as error:
                advice = "Each marker needs a comment line of its own, and a partner."
                raise MarkerError(f"in the program's {path}, {error}. {advice}") from None
        return cls(patterns, {path: file for path, file in marked.items() if file.blocks})

    def allows(self, path: str) -> bool:
        """Whether a file may be added, or changed in some part."""
        if self.patterns is not None:
            return any(matches(path, pattern) for pattern in self.patterns)
        return path in self.marked or not self.marked

    @property
    def allows_whole_files(self) -> bool:
        if self.patterns is None:
            return not self.marked
        return any(pattern not in self.marked for pattern in self.patterns)

    def admit(self, path: str, old: bytes | None, new: bytes | None) -> bytes | None:
        """Return what the file holds after a change, or raise Refused. None is no file."""
        if not self.allows(path):
            verb = "added" if old is None else "deleted" if new is None else "changed"
            raise Refused(f"{path} may not be {verb}. You may edit only: {self.scope}.")
        if path not in self.marked or old is None:
            return new
        now = Marked.parse(old)
        try:
            if new is None:
                raise MarkerError("it deletes the file")
            return now.revised(new)
        except MarkerError as error:
            raise Refused(
                f"in {path}, {error}. You may edit only what lies between its EVOLVE-BLOCK "
                f"markers: {now.allowed}. Keep the markers and all else as they are."
            ) from None

    @property
    def scope(self) -> str:
        """The files that may be edited, in words; empty where all may."""
        names = list(self.patterns or self.marked)
        return ", ".join(names[:LISTED]) + (" and more" if names[LISTED:] else "")


def matches(path: str, pattern: str) -> bool:
    """Whether a glob matches the path, or one of the folders that it lies in."""
    parts, reached = path.split("/"), {0}
    for piece in PurePosixPath(pattern).parts:
        if not reached:
            break
        if piece == "**":
            reached = set(range(min(reached), len(parts) + 1))
        else:
            ahead = (i for i in reached if i < len(parts))
            reached = {i + 1 for i in ahead if piece == parts[i] or fnmatchcase(parts[i], piece)}
    return bool(reached)


def unmatched(task: Task) -> list[str]:
    """The patterns that no file of the starting program fits."""
    patterns = task.spec.editable or ()
    return [one for one in patterns if not any(matches(path, one) for path in task.program)]


def _check_patterns(task: Task) -> None:
    if task.spec.editable == []:
        raise ValueError("editable: is empty, so agents could change nothing. Name some files.")
    idle = unmatched(task)
    for pattern in idle:
        advice = _slip(task, pattern)
        if advice or idle == task.spec.editable:
            raise ValueError(
                f"editable: {pattern!r} matches no file of the program. {advice or _RELATIVE}"
            )


def _slip(task: Task, pattern: str) -> str | None:
    """Say what is wrong with a pattern that fits nothing, unless it can be for files to come."""
    path = PurePosixPath(pattern)
    if task.main_file:
        return f"The program is {task.main_file} alone: mark its lines with EVOLVE-BLOCK comments."
    if pattern.startswith("!"):
        return "Patterns cannot exclude: list what may be edited."
    if path.is_absolute() or ".." in path.parts or "\\" in pattern:
        return _RELATIVE
    folder = PurePosixPath(task.spec.program).name
    if path.parts[0] == folder and not any(matches(one, folder) for one in task.program):
        return f"Paths start inside the program's folder, so leave out '{folder}/'."
    if pattern.endswith("/") or {"*", "?"} & set(pattern):
        return None
    close = nearest(pattern, task.program)
    return f"Did you mean {close!r}?" if close else "Create it, even empty, or use a wildcard."
