"""What git ignores in a program's folder: build products and caches, which are no part of it."""

import os
import re
import time
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import takewhile
from pathlib import Path

from atoll.tasks.folder import MB, TASK, list_files, read_file, real
from atoll.tasks.spec import SpecError

FILE_NAME = ".gitignore"
MAX_BYTES = MB // 4
LONGEST_LINE = 1_000
MOST_SECONDS = 5
"""Of processor time, for all the files and paths of one program."""
MOST_NAMED = 5

# `fnmatch` knows neither escapes nor these classes.
_CLASSES = {
    b"[:alnum:]": rb"0-9A-Za-z",
    b"[:alpha:]": rb"A-Za-z",
    b"[:blank:]": rb" \t",
    b"[:cntrl:]": rb"\0-\x1f\x7f",
    b"[:digit:]": rb"0-9",
    b"[:graph:]": rb"!-\~",
    b"[:lower:]": rb"a-z",
    b"[:print:]": rb" -\~",
    b"[:punct:]": rb"!-/:-@\[-`{-\~",
    b"[:space:]": rb" \t\n\r",
    b"[:upper:]": rb"A-Z",
    b"[:xdigit:]": rb"0-9A-Fa-f",
}
_MEMBER = re.compile(rb"(?P<kind>\[:\w*:])|\\?+(?P<low>.)(?:-(?!])\\?+(?P<high>.))?")
_PIECE = re.compile(
    rb"\[(?P<negated>[!^]?+)(?P<members>(?>%s)+?)]|(?P<broken>\[.*|\\$)|\\?." % _MEMBER.pattern
)
_NEVER = b"(?!)"


class _Pattern:
    """Matched name by name: one expression for a whole path may backtrack for hours."""

    def __init__(self, number: int, line: str) -> None:
        self.number = number
        self.length = len(line)
        self.ignores = not line.startswith("!")
        self._folders_only = line.endswith("/")
        text = line.removeprefix("!").removesuffix("/")
        text = text.removeprefix("/") if "/" in text else f"**/{text}"
        *folders, name = _names(text.encode(errors="surrogateescape"))  # Git matches bytes.
        if _is_any_depth(name):
            folders.append(name)
        self._folders = [None if _is_any_depth(one) else _compiled(one) for one in folders]
        self._name = _compiled(name)

    def matches(self, folders: Sequence[bytes], name: bytes, is_folder: bool) -> bool:
        if not self._name.match(name) or (self._folders_only and not is_folder):
            return False
        depths = [0]  # How many of the folders the pattern may have passed so far.
        for wanted in self._folders:
            if wanted is None:
                depths = list(range(depths[0], len(folders) + 1))
            else:
                depths = [n + 1 for n in depths if n < len(folders) and wanted.match(folders[n])]
            if not depths:
                return False
        return depths[-1] == len(folders)


def _names(pattern: bytes) -> Iterator[list[bytes]]:
    """For each name, the expressions that its stars stand between."""
    stretches = [b""]
    for piece in _PIECE.finditer(pattern):
        if piece[0] in (b"/", rb"\/"):
            yield stretches
            stretches = [b""]
        elif piece[0] == b"*":
            stretches.append(b"")
        else:
            stretches[-1] += _expression(piece)
    yield stretches


def _expression(piece: re.Match[bytes]) -> bytes:
    """For one byte of a name. As in git, a pattern that makes no sense matches nothing."""
    if piece["broken"]:
        return _NEVER
    if not piece["members"]:
        return b"." if piece[0] == b"?" else re.escape(piece[0][-1:])
    members = b"^" if piece["negated"] else b""
    for kind, low, high in _MEMBER.findall(piece["members"]):
        if kind and kind not in _CLASSES:
            return _NEVER
        members += _CLASSES[kind] if kind else re.escape(low) + b"-" + re.escape(max(low, high))
    return b"[%s]" % members


def _is_any_depth(stretches: list[bytes]) -> bool:
    return len(stretches) > 2 and not any(stretches)


def _compiled(stretches: list[bytes]) -> re.Pattern[bytes]:
    """It never goes back to an earlier star."""
    first, *rest = *stretches[:-1], stretches[-1] + rb"\Z"
    return re.compile(first + b"".join(b"(?>.*?%s)" % one for one in rest if one), re.DOTALL)


class _Rules:
    def __init__(self, file: Path) -> None:
        self.file = file

    @cached_property
    def _patterns(self) -> list[_Pattern]:
        """The last first, as that has the last word."""
        text = read_file(self.file, MAX_BYTES).decode("utf-8-sig", "surrogateescape")
        patterns = []
        for number, line in enumerate(re.split(r"\r?\n", f"{text}\n"), 1):
            if not line or line.startswith("#"):
                continue
            if len(line) > LONGEST_LINE:
                raise SpecError(
                    f"{self.file}, line {number}: a pattern may have {LONGEST_LINE:,} characters."
                )
            patterns.append(_Pattern(number, re.sub(r"(\\.)| +$", r"\1", line)))
        return patterns[::-1]

    def verdict(self, path: Path) -> bool | None:
        """Whether they ignore it. None where they do not say."""
        *folders, name = map(os.fsencode, path.relative_to(self.file.parent).parts)
        is_folder = path.is_dir()
        matching = (one for one in self._patterns if one.matches(folders, name, is_folder))
        return next((one.ignores for one in matching), None)

    def too_slow(self) -> SpecError:
        longest = max(self._patterns, key=lambda one: one.length, default=None)
        return SpecError(
            f"{self.file} is too slow: a program's {FILE_NAME} files may take {MOST_SECONDS} "
            "seconds to match. Keep fewer and shorter patterns"
            + (f"; the longest here is on line {longest.number}." if longest else ".")
        )


class Ignored:
    """Judges the paths in a folder by its `.gitignore` files, and by those above it."""

    def __init__(self, folder: Path, task_folder: Path) -> None:
        self._left_out: list[str] = []
        self._seconds = 0.0
        self._folder, self._real = folder, real(folder)
        outer = filter(None, map(_rules_of, _above(self._real, task_folder)))
        # Rules that would ignore the whole folder were not written with this program in mind.
        self._outer = list(takewhile(self._spares_the_folder, outer))
        self._rules: dict[Path, list[_Rules]] = {}

    def __call__(self, path: Path) -> bool:
        name = path.relative_to(self._folder)
        place = self._real / name
        verdicts = (self._verdict(rules, place) for rules in self._in(place.parent))
        if is_ignored := next((verdict for verdict in verdicts if verdict is not None), False):
            self._left_out.append(name.as_posix())
        return is_ignored

    @property
    def notes(self) -> list[str]:
        """What it has left out so far, for the user to hear."""
        names = sorted(self._left_out)
        listed = ", ".join(names[:MOST_NAMED]) + (" and more" if names[MOST_NAMED:] else "")
        return [f"Left out of the program, as {FILE_NAME} says: {listed}."] if names else []

    def _spares_the_folder(self, rules: _Rules) -> bool:
        way_up = takewhile(lambda up: up != rules.file.parent, (self._real, *self._real.parents))
        return not any(self._verdict(rules, folder) for folder in way_up)

    def _verdict(self, rules: _Rules, path: Path) -> bool | None:
        """Each match is quick, but there may be any number of patterns and of paths."""
        began = time.thread_time()
        verdict = rules.verdict(path)
        self._seconds += time.thread_time() - began
        if self._seconds > MOST_SECONDS:
            raise rules.too_slow()
        return verdict

    def _in(self, folder: Path) -> list[_Rules]:
        """The nearest first, as those have the last word."""
        if folder not in self._rules:
            outer = self._outer if folder == self._real else self._in(folder.parent)
            self._rules[folder] = [own, *outer] if (own := _rules_of(folder)) else outer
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


def _rules_of(folder: Path) -> _Rules | None:
    file = folder / FILE_NAME
    return _Rules(file) if os.path.isfile(file) and not os.path.islink(file) else None
