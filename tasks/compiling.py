"""An evaluator's modules are compiled as its lab opens. No job can write bytecode for the next."""

import re
from itertools import accumulate
from posixpath import dirname, join

from pydantic import BaseModel, Field

from atoll.sandbox.bytecode import cache_path
from atoll.sandbox.interface import Files
from atoll.tasks.lean import imported_by
from atoll.tasks.task import Task

_MODULE_PATH = re.compile(r"(?:[\w-]{1,50}/){0,8}[\w-]{1,50}\.py")
_SOURCE_BYTES = 1 << 19


def worth_compiling(task: Task) -> list[str]:
    """The modules that an evaluator may import: the nearest, where a folder holds very many."""
    files = {**task.public, **task.private}
    # Elsewhere a Python file may be a test case, in a folder that the evaluator lists.
    packages = (dirname(path) for path in files if path.endswith("/__init__.py"))
    home = dirname(task.spec.evaluator)
    named = (join(home, *name.split(".")) for name in imported_by(files[task.spec.evaluator]))
    homes = {"", home, *packages, *named}
    paths = [path for path in files if _MODULE_PATH.fullmatch(path) and dirname(path) in homes]
    paths.sort(key=lambda path: (path.count("/"), len(files[path])))
    totals = accumulate(len(files[path]) for path in paths)
    return [path for path, total in zip(paths, totals, strict=True) if total <= _SOURCE_BYTES]


class Compiled(BaseModel):
    """What comes back. It is of the sandbox's Python, and only evaluators ever load it."""

    bytecode: dict[str, bytes]
    cache_tag: str = Field(pattern=r"^[a-z0-9-]{1,30}$")

    def files(self, asked_for: list[str]) -> Files:
        paths = self.bytecode.keys() & asked_for
        return {cache_path(path, self.cache_tag): self.bytecode[path] for path in sorted(paths)}
