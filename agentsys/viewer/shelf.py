"""The runs under one folder, each named by its path from there."""

import os
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from threading import Lock

from atoll.agentsys.journal.store import FILE_NAME
from atoll.agentsys.viewer.documents import Document
from atoll.agentsys.viewer.reader import NotFound, Reader, read_overview
from atoll.tasks.spec import SpecError

MAX_DEPTH = 6
OPEN_RUNS = 4
"""Each holds its commits and turns in memory."""
ITSELF = "."


class Shelf:
    def __init__(self, root: Path) -> None:
        if not os.path.isdir(root):
            raise SpecError(f"There is no folder {root}. Name a run, or a folder that holds runs.")
        self._root = root
        self._folders: dict[str, Path] = {}
        self._open = lru_cache(OPEN_RUNS)(Reader)
        self._opening = Lock()

    @property
    def is_one_run(self) -> bool:
        return _is_run(self._root)

    def listing(self) -> Document:
        runs = [_entry(name, folder) for name, folder in self._scan().items()]
        return {"folder": str(self._root), "runs": runs}

    def reader(self, name: str) -> Reader:
        """A name is only ever looked up, never joined to a path."""
        folder = self._folders.get(name) or self._scan().get(name)
        if folder is None:
            raise NotFound(f"There is no run {name} in {self._root}.")
        with self._opening:
            return self._open(folder)

    def _scan(self) -> dict[str, Path]:
        self._folders = {run.relative_to(self._root).as_posix(): run for run in self._runs()}
        return self._folders

    def _runs(self) -> Iterator[Path]:
        """Damaged and half-written ones too. No link is followed."""
        for place, children, _ in os.walk(self._root):
            folder = Path(place)
            children[:] = sorted(child for child in children if not child.startswith("."))
            if found := _is_run(folder):
                yield folder
            if found or len(folder.relative_to(self._root).parts) == MAX_DEPTH:
                children.clear()


def _is_run(folder: Path) -> bool:
    return os.path.isfile(folder / FILE_NAME) and not os.path.islink(folder / FILE_NAME)


def _entry(name: str, folder: Path) -> Document:
    try:
        overview = read_overview(folder)
    except SpecError as error:
        return {"name": name, "error": str(error)}
    return overview | {"name": name, "islands": len(overview["islands"])}
