"""A task's large data. It stays where it lies, and a run keeps only its path and a stamp."""

import hashlib
import os
import stat
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path

from atoll.sandbox.interface import Mount
from atoll.tasks.folder import JOURNAL, is_secret, real
from atoll.tasks.spec import Dataset, Spec, SpecError

MAX_ENTRIES = 2_000_000


def stamped(name: str, dataset: Dataset) -> Dataset:
    """Return it with the stamp that its files have now."""
    return dataset.model_copy(update={"stamp": _survey(name, dataset)[1]})


def restamped(spec: Spec) -> Spec:
    """Return the spec with its data accepted as it is now."""
    data = {name: stamped(name, dataset) for name, dataset in spec.data.items()}
    return spec.model_copy(update={"data": data})


def data_paths(spec: Spec) -> list[Path]:
    return [real(Path(dataset.path)) for dataset in spec.data.values()]


def mounts(data: Mapping[str, Dataset], hidden: Mapping[Path, str]) -> Iterator[Mount]:
    """Raises SpecError unless each is as it was stamped, and holds nothing of `hidden`."""
    for name, dataset in data.items():
        refuse_holding(name, real(Path(dataset.path)), hidden)
        mount, stamp = _survey(name, dataset)
        if stamp != dataset.stamp:
            raise SpecError(
                f"data.{name}: the names, sizes or times of the files in {dataset.path} have "
                "changed since the run began, so new scores would not compare with old ones. "
                "Put them back as they were, or resume with --rescore (in Python, rescore=True)."
            )
        yield mount


def refuse_holding(name: str, path: Path, others: Mapping[Path, str]) -> None:
    for other, what in others.items():
        if real(other).is_relative_to(path):
            raise SpecError(f"data.{name}: {path} holds {what}. Give the data a place of its own.")


def _survey(name: str, dataset: Dataset) -> tuple[Mount, str]:
    """Reads no content, so that gigabytes take no longer than kilobytes."""
    top = str(real(Path(dataset.path)))
    digest, files, size = hashlib.sha256(), 0, 0
    try:
        entries = _entries(top)
        for path, status in islice(entries, MAX_ENTRIES):
            if problem := _problem(path, status, top):
                raise SpecError(f"data.{name}: {path!r} {problem}.")
            if not stat.S_ISDIR(status.st_mode):
                digest.update(repr((path[len(top) :], status.st_size, status.st_mtime_ns)).encode())
            if stat.S_ISREG(status.st_mode):
                files, size = files + 1, size + status.st_size
        if next(entries, None):
            raise SpecError(f"data.{name}: {top} has over {MAX_ENTRIES:,} entries. Pack them.")
    except OSError as error:
        raise SpecError(
            f"data.{name}: {error.filename!r}: {error.strerror}. "
            "A run keeps no copy of its data. If it has moved, put it back or link to it."
        ) from None
    if not files:
        raise SpecError(f"data.{name}: {top} holds no files. Is its disk mounted?")
    return Mount(name, top, dataset.public, files, size), digest.hexdigest()[:16]


def _entries(top: str) -> Iterator[tuple[str, os.stat_result]]:
    pending = [top]
    while pending:
        path = pending.pop()
        yield path, (status := os.lstat(path))
        if stat.S_ISDIR(status.st_mode):
            pending += (os.path.join(path, name) for name in sorted(os.listdir(path)))


def _problem(path: str, status: os.stat_result, top: str) -> str | None:
    """Jobs get all of it, so nothing can be left out as it is from a copy."""
    name = os.path.basename(path)
    if is_secret(name) or name == JOURNAL:
        return "may hold keys or a run. Move it out of the data"
    if stat.S_ISLNK(status.st_mode):
        return None if _stays_inside(path, top) else "is not a relative link within the data"
    if not stat.S_ISREG(status.st_mode) and not stat.S_ISDIR(status.st_mode):
        return "is neither a regular file nor a folder. Move it out of the data"
    return None


def _stays_inside(link: str, top: str) -> bool:
    """Wherever the data is mounted, and under whatever name."""
    spelt = os.path.join(os.path.relpath(os.path.dirname(link), top), os.readlink(link))
    climbs = os.path.isabs(spelt) or Path(os.path.normpath(spelt)).parts[:1] == ("..",)
    return not climbs and real(Path(link)).is_relative_to(top)
