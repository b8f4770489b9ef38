"""Running other people's Python as `python file.py` would, in a process that is already warm."""

import importlib.machinery
import importlib.util
import io
import os
import sys
import traceback
from pathlib import Path
from types import ModuleType

from atoll.tasks.runtime.text import DETAIL_CHARS

WARM_PACKAGE = "atoll.tasks.warm"
"""Holds those of a task's modules that are imported once, before any evaluator is forked."""


def relative(text: str, folder: str | Path) -> str:
    """Take `folder` and the job's home, whose names differ from job to job, out of `text`."""
    text = text.replace(os.environ.get("TMPDIR") or "$TMPDIR", "$TMPDIR")
    return text.replace(f"{folder}{os.sep}", "").replace(str(folder), ".")


class Console(io.TextIOWrapper):
    """Unbuffered output, so that a process that is killed loses none."""

    def __init__(self, descriptor: int, folder: str | Path, transcript: io.StringIO) -> None:
        raw = io.FileIO(descriptor, "w", closefd=False)
        super().__init__(raw, encoding="utf-8", errors="backslashreplace", write_through=True)
        self._folder = folder
        self._transcript = transcript

    def write(self, text: str) -> int:
        shown = relative(text, self._folder)
        super().write(shown)
        if self._transcript.tell() < DETAIL_CHARS:
            self._transcript.write(shown[:DETAIL_CHARS])
        return len(text)


def open_console(folder: str | Path) -> io.StringIO:
    """Replace the standard streams, and return a copy of the first pages written to them."""
    transcript = io.StringIO()
    sys.stdout, sys.stderr = (Console(descriptor, folder, transcript) for descriptor in (1, 2))
    return transcript


def import_from(folder: str | Path) -> None:
    """Put `folder` first for imports, ahead even of modules that were loaded before the fork."""
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(folder))
    own = {name.removesuffix(".py") for name in os.listdir(folder) if name.endswith(".py")}
    for name in own.difference(sys.builtin_module_names, ["atoll"]):
        sys.modules.pop(name, None)


class Alias:
    """A finder by which `import NAME` loads a file of another name."""

    def __init__(self, name: str, file: str) -> None:
        self._name, self._file = name, file

    def find_spec(self, name: str, *_: object) -> importlib.machinery.ModuleSpec | None:
        if name != self._name:
            return None
        return importlib.util.spec_from_file_location(name, self._file)


def adopt_warm_modules() -> None:
    """Give them back their own names. One that failed is left to fail where it is imported."""
    if package := sys.modules.get(WARM_PACKAGE):
        found = vars(package).items()
        sys.modules.update({name: each for name, each in found if isinstance(each, ModuleType)})


def load(path: str | Path) -> ModuleType:
    """Import a file once, whether or not its name is an identifier."""
    file = str(path)
    name = os.path.splitext(os.path.basename(file))[0]
    loaded = sys.modules.get(name)
    if loaded is not None and getattr(loaded, "__file__", None) == file:
        return loaded
    loader = importlib.machinery.SourceFileLoader(name, file)
    spec = importlib.util.spec_from_file_location(name, file, loader=loader)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        loader.exec_module(module)
    except BaseException:
        sys.modules.pop(name, None)
        raise
    return module


def own_traceback(error: BaseException, folder: str | Path) -> str:
    """Format `error` with only the frames of files in `folder`."""
    report = traceback.TracebackException.from_exception(error)
    pending = [report]
    while pending:
        part = pending.pop()
        part.stack[:] = [frame for frame in part.stack if is_inside(frame.filename, folder)]
        linked = (part.__cause__, part.__context__, *(part.exceptions or ()))
        pending.extend(link for link in linked if link is not None)
    return relative("".join(report.format()), folder).rstrip()


def is_inside(filename: str, folder: str | Path) -> bool:
    return filename.startswith(f"{folder}{os.sep}")
