"""A run's folder: choosing it, holding it, and the files that it offers the user."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from atoll.agentsys.journal.store import FILE_NAME, Journal
from atoll.sandbox.interface import Files
from atoll.tasks.spec import SpecError

RUNS = Path("runs")
LOCK_NAME = "journal.lock"
BEST = "best"
PATCH = "best.patch"
ARTIFACTS = "artifacts"


def make_folder(out: Path | None, task_name: str, runs: Path = RUNS) -> Path:
    """Make the folder for a new run: `out`, or one under `runs`."""
    with writing_to(out or runs):
        if out is None:
            return _numbered(runs, task_name)
        out.mkdir(parents=True, exist_ok=True)
    if (out / FILE_NAME).exists():
        with Journal(out, "rwc") as journal:
            if not journal.empty:
                raise SpecError(f"{out} holds another run. Resume it, or name a new folder.")
    for name in (BEST, PATCH, ARTIFACTS):
        if (out / name).exists():
            raise SpecError(f"{out} holds `{name}`, which a run replaces. Name a new folder.")
    return out


def _numbered(parent: Path, task_name: str) -> Path:
    stem = re.sub(r"[^\w.]+", "-", f"{task_name[:100]} {datetime.now():%Y%m%d %H%M%S}")
    attempts = count(1)
    while True:
        number = next(attempts)
        folder = parent / (stem if number == 1 else f"{stem}-{number}")
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            if not folder.exists():
                raise
        else:
            return folder


def discard(folder: Path) -> None:
    """Undo a launch that failed before it had spent or made anything."""
    for name in (FILE_NAME, LOCK_NAME):
        (folder / name).unlink(missing_ok=True)
    if not any(folder.iterdir()) and folder.absolute() != Path.cwd():
        folder.rmdir()


@contextmanager
def held(folder: Path) -> Iterator[None]:
    """Be the run's only writer. The system lets go when this process dies."""
    lock = FileLock(folder / LOCK_NAME)
    with writing_to(folder):
        try:
            # `is_live` holds the lock for an instant, which is no reason to refuse.
            lock.acquire(timeout=0.5)
        except Timeout:
            raise SpecError(f"{folder} is already running in another process.") from None
    try:
        yield
    finally:
        lock.release()


def is_live(folder: Path) -> bool:
    if not (folder / LOCK_NAME).exists():
        return False
    try:
        # Another reader may hold it for an instant, to ask the same.
        with FileLock(folder / LOCK_NAME).acquire(timeout=0.03, poll_interval=0.005):
            return False
    except Timeout:
        return True
    except OSError:  # someone else's run, or a read-only copy
        return False


@contextmanager
def writing_to(place: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SpecError(f"Cannot write to {place}: {error.strerror}.") from None


def write_files(folder: Path, files: Files) -> None:
    for path, content in files.items():
        target = folder / path
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content)


def replace_files(folder: Path, files: Files) -> None:
    """Make `folder` hold just these files. A kill never leaves one of them half written."""
    draft = folder.with_name(f".{folder.name}.draft")
    shutil.rmtree(draft, ignore_errors=True)
    if files:
        draft.mkdir()  # Fails on a link, which a stranger's run may have left in its place.
    write_files(draft, files)
    shutil.rmtree(folder, ignore_errors=True)
    if files:
        draft.rename(folder)
