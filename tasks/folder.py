"""Reading files and folders within limits, and without following a link out of them."""

import os
import sys
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from atoll.sandbox.names import is_plain_name
from atoll.tasks.spec import SpecError

MB = 1024 * 1024
JOURNAL = "journal.sqlite"

Filter: TypeAlias = Callable[[Path], bool]

_SECRETS = {".git", ".ssh", ".aws", ".gnupg", ".netrc"}
_CLUTTER = {
    "runs",
    ".venv",
    "__pycache__",
    ".mypy_cache",
    ".pytest_cache",
    ".ruff_cache",
    "openevolve_output",
}
_MARKERS = (
    JOURNAL,
    "CACHEDIR.TAG",
    "pyvenv.cfg",
    "conda-meta",
    "programs.sqlite",
    "evolution_db.sqlite",
)


@dataclass(frozen=True, slots=True)
class Allowance:
    what: str
    files: int
    megabytes: int
    advice: str

    def exceeded(self, path: Path) -> SpecError:
        return SpecError(
            f"{path} is too large: {self.what} may hold {self.files:,} files and "
            f"{self.megabytes} MB. {self.advice}"
        )


PROGRAM = Allowance("a program", 1_000, 8, "Keep only its source there, and list data in public.")
DATA = Allowance(
    "a task's data", 10_000, 512, "Name only the files that the task needs, and large ones in data."
)
TASK = Allowance(
    "a task's folder, all of which is copied into the run,",
    DATA.files,
    DATA.megabytes,
    "Move the YAML file, the program, the evaluator and their data to a folder of their own. "
    "Name large files in data, which leaves them where they are.",
)


def is_secret(name: str) -> bool:
    return name.lower().startswith(".env") or name.lower() in _SECRETS


def is_left_out(path: Path) -> bool:
    """Whether it holds keys, a virtual environment, a cache or an earlier run."""
    marked = any(os.path.exists(path / marker) for marker in _MARKERS)
    return is_secret(path.name) or path.name in _CLUTTER or marked


def real(path: Path) -> Path:
    """Resolve links. Unlike `Path.resolve`, a loop of them is no error."""
    return Path(os.path.realpath(path))


def home_folders() -> list[Path]:
    """The user's, or none: a service or a batch job may run under a bare user id."""
    try:
        return [Path.home()]
    except RuntimeError:
        return []


def read_file(path: Path, limit: int) -> bytes:
    if not os.path.isfile(path):
        problem = "not a regular file" if os.path.exists(path) else "no such file"
        raise SpecError(f"{path}: {problem}.")
    try:
        if path.stat().st_size > limit:
            raise SpecError(f"{path} is too large: the limit is {limit // 1024:,} kB.")
        return path.read_bytes()
    except OSError as error:
        raise SpecError(f"{path}: {error.strerror}.") from None


def read_files(listing: Mapping[str, Path], allowance: Allowance, origin: Path) -> dict[str, bytes]:
    limit = allowance.megabytes * MB
    if len(listing) > allowance.files or sum(map(os.path.getsize, listing.values())) > limit:
        raise allowance.exceeded(origin)
    return {name: read_file(path, limit) for name, path in listing.items()}


def list_files(
    folder: Path,
    allowance: Allowance,
    within: Path | None = None,
    skip: Collection[Path] = (),
    ignored: Filter | None = None,
) -> dict[str, Path]:
    """Return the real paths of a folder's regular files, by relative POSIX path.

    Links may lead anywhere in `within`, which by default is the folder itself. Whatever lies
    in one of the real paths of `skip` is left out, and so is each path that is `ignored`.
    """
    listing: dict[str, Path] = {}
    try:
        walk = _walk(folder, real(within or folder), (real(folder),), skip, ignored)
        for seen, (path, target) in enumerate(walk):
            if target.is_file():
                listing[path.relative_to(folder).as_posix()] = target
            if len(listing) > allowance.files or seen > 2 * allowance.files:
                raise allowance.exceeded(folder)
    except OSError as error:
        raise SpecError(f"{error.filename}: {error.strerror}. {allowance.advice}") from None
    return dict(sorted(listing.items()))


def _walk(
    folder: Path,
    within: Path,
    above: tuple[Path, ...],
    skip: Collection[Path],
    ignored: Filter | None,
) -> Iterator[tuple[Path, Path]]:
    if len(above) > 64:
        raise SpecError(f"{folder}: folders are nested more than 64 levels deep.")
    for path in folder.iterdir():
        target = real(path) if path.is_symlink() else above[-1] / path.name
        if is_left_out(path) or not os.path.exists(target) or target in above:
            continue
        if any(target.is_relative_to(place) for place in skip) or (ignored and ignored(path)):
            continue
        if not is_plain_name(path.name):
            fix = "Rename it" if sys.getfilesystemencoding() == "utf-8" else "Set PYTHONUTF8=1"
            raise SpecError(f"{str(path)!r} has a name that is not plain text. {fix}.")
        if path.is_symlink():
            _check_link(path, target, within)
        yield path, target
        if target.is_dir():
            yield from _walk(path, within, (*above, target), skip, ignored)


def _check_link(link: Path, target: Path, within: Path) -> None:
    if not target.is_relative_to(within):
        raise SpecError(f"{link} is a link that leaves {within}. Replace it with a copy.")
    if any(map(is_secret, target.relative_to(within).parts)):
        raise SpecError(f"{link} is a link to a place that may hold keys. Remove it.")
