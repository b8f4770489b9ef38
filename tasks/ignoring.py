"""What git ignores in a program's folder: build products and caches, which are no part of it."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING

from atoll.tasks.folder import MB, TASK, list_files, read_file, real

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec, PathSpec
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

FILE_NAME = ".gitignore"
MAX_BYTES = MB // 4
MOST_NAMED = 5


@dataclass(frozen=True, slots=True)
class _Rules:
    folder: Path
    for_files: "GitIgnoreSpec"
    for_folders: "PathSpec[GitIgnoreSpecPattern]"
    """`GitIgnoreSpec` would ignore a folder that `!*/` takes back in."""

    def verdict(self, path: Path) -> bool | None:
        """Whether they ignore it. None where they do not say."""
        name = path.relative_to(self.folder).as_posix()
        if path.is_dir():
            return self.for_folders.check_file(f"{name}/").include
        return self.for_files.check_file(name).include


class Ignored:
    """Judges the paths in a folder by its `.gitignore` files, and by those above it."""

    def __init__(self, folder: Path, task_folder: Path) -> None:
        self._left_out: list[str] = []
        self._folder, self._real = folder, real(folder)
        outer = filter(None, map(_read, _above(self._real, task_folder)))
        # Rules that would ignore the whole folder were not written with this program in mind.
        fitting = list(takewhile(lambda rules: not rules.verdict(self._real), outer))
        self._rules = {self._real.parent: fitting} if fitting else {}

    def __call__(self, path: Path) -> bool:
        name = path.relative_to(self._folder)
        verdicts = (one.verdict(self._real / name) for one in self._in(self._real / name.parent))
        if is_ignored := next((verdict for verdict in verdicts if verdict is not None), False):
            self._left_out.append(name.as_posix())
        return is_ignored

    @property
    def notes(self) -> list[str]:
        """What it has left out so far, for the user to hear."""
        names = sorted(self._left_out)
        listed = ", ".join(names[:MOST_NAMED]) + (" and more" if names[MOST_NAMED:] else "")
        return [f"Left out of the program, as {FILE_NAME} says: {listed}."] if names else []

    def _in(self, folder: Path) -> list[_Rules]:
        """The nearest first, as those have the last word."""
        if folder not in self._rules:
            outer = self._rules.get(folder.parent, [])
            self._rules[folder] = [own, *outer] if (own := _read(folder)) else outer
        return self._rules[folder]


def list_task(folder: Path, program: Path, data: Collection[Path]) -> dict[str, Path]:
    """The files of a task's folder, less its data and what is ignored in a program within it."""
    if folder not in program.parents or not os.path.isdir(program):
        return list_files(folder, TASK, skip=data)
    ignored = Ignored(program, folder)
    return list_files(
        folder, TASK, skip=data, ignored=lambda path: program in path.parents and ignored(path)
    )


def _above(folder: Path, task_folder: Path) -> list[Path]:
    """Up to the top of its repository, or without one up to the task's folder."""
    way_up = [folder, *folder.parents]
    top = next((up for up in way_up if os.path.exists(up / ".git")), task_folder)
    return way_up[1 : way_up.index(top) + 1] if top in way_up else []


def _read(folder: Path) -> _Rules | None:
    file = folder / FILE_NAME
    if os.path.islink(file) or not os.path.isfile(file):
        return None
    from pathspec import GitIgnoreSpec, PathSpec  # slow to import

    text = read_file(file, MAX_BYTES).decode("utf-8-sig", "surrogateescape")
    patterns = list(_patterns(text))
    return _Rules(folder, GitIgnoreSpec(patterns), PathSpec(patterns))


def _patterns(text: str) -> Iterator["GitIgnoreSpecPattern"]:
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    for line in text.splitlines():
        with suppress(ValueError, re.error):  # Git too passes over a line that it cannot read.
            # As written, the library takes `folder/**` to mean the folder itself as well.
            yield GitIgnoreSpecPattern(f"{line}/*" if line.endswith("/**") else line)
