"""The candidate's side of a batch: copies of the program that share a process and no module.

A request is bytes: the width of a row and each copy's count of rows, as int64, then the rows as
float64, column by column. The reply is the results' bytes, as float64.
"""

import operator
import os
import random
import sys
from collections.abc import Callable
from pathlib import Path
from struct import Struct
from types import ModuleType
from typing import Any

import numpy as np

from atoll.tasks.runtime.errors import Misshapen
from atoll.tasks.runtime.scripts import is_inside


def header_for(copies: int) -> Struct:
    return Struct(f"{1 + copies}q")


class Copies:
    def __init__(
        self, load: Callable[[], Any], count: int, shape: tuple[int, ...], folder: Path
    ) -> None:
        self._folder = folder
        self._shape = shape
        self._header = header_for(count)
        self._libraries = _library_attributes(folder)
        self._surroundings = _surroundings(folder)
        self._copies = [self._load(load) for _ in range(count)]
        self._libraries = _library_attributes(folder) | self._libraries

    def answer(self, request: bytes) -> bytes:
        width, *counts = self._header.unpack_from(request)
        size = (sum(counts), width)
        rows = np.ndarray(size, float, bytearray(request), self._header.size, None, "F")
        results, start, enter = [], 0, sys.modules.update
        for (function, modules), count in zip(self._copies, counts, strict=True):
            if count:
                enter(modules)  # for a function that imports as it runs
                results.append(function(rows[start : start + count]))
                start += count
        try:
            joined = np.concatenate(results, dtype=float)
        except (TypeError, ValueError):
            raise Misshapen from None
        if joined.shape[1:] != self._shape or [*map(len, results)] != [*filter(None, counts)]:
            raise Misshapen
        return joined.tobytes()

    def independent(self) -> bool:
        """Whether the state that the copies have in common is as it was before they loaded."""
        now = _library_attributes(self._folder)
        return (
            _own_modules(self._folder).keys() <= self._copies[0][1].keys()
            and _surroundings(self._folder) == self._surroundings
            and all(_same(was, now.get(name, was)) for name, was in self._libraries.items())
        )

    def _load(self, load: Callable[[], Any]) -> tuple[Any, dict[str, ModuleType]]:
        for name in _own_modules(self._folder):
            del sys.modules[name]
        return load(), _own_modules(self._folder)


def _own_modules(folder: Path) -> dict[str, ModuleType]:
    def is_own(attributes: dict[str, Any]) -> bool:
        path = attributes.get("__file__") or next(iter(attributes.get("__path__", ())), "")
        return is_inside(path, folder)

    return {name: module for name, module in _modules().items() if is_own(vars(module))}


def _modules() -> dict[str, ModuleType]:
    return {name: module for name, module in sys.modules.items() if isinstance(module, ModuleType)}


def _library_attributes(folder: Path) -> dict[str, dict[str, object]]:
    own = _own_modules(folder)
    return {name: vars(module).copy() for name, module in _modules().items() if name not in own}


def _same(was: dict[str, object], now: dict[str, object]) -> bool:
    """Whether a module's attributes are, but for what a submodule's import or a warning adds."""
    added = (key for key in now.keys() - was.keys() if not isinstance(now[key], ModuleType))
    kept = all(map(operator.is_, was.values(), map(now.get, was)))
    return kept and set(added) <= {"__warningregistry__"}


def _surroundings(folder: Path) -> object:
    """The global random generators, the environment, and the files that the program can write."""
    _, key, *position = np.random.get_state()
    paths = (path for top in (folder, Path(os.environ["TMPDIR"])) for path in top.rglob("*"))
    files = {path: (status := path.lstat()).st_mtime_ns + status.st_size for path in paths}
    return random.getstate(), np.asarray(key).tobytes(), position, dict(os.environ), files
