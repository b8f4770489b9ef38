"""Keeps the program's text from becoming code on the evaluator's side of the proxy.

The evaluator is taken to be honest and the program hostile. The file at the program's path only
ever holds a stub. Text of the program's choosing reaches the evaluator when it opens that path or
gets a string back; from then on it may not execute, unpickle or start anything new. Nor may it
have both words from the program and a command that this guard cannot follow, in either order.
State is kept in files, which all of the evaluator's processes see.
"""

import builtins
import filecmp
import io
import json
import os
import re
import sys
import tokenize  # noqa: F401 - so that it keeps the real `open`, and tracebacks quote the stub
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FrameType
from typing import Any, NoReturn

VARIABLE = "ATOLL_PROXY"
"""Names the guard's folder, for the Pythons that an evaluator starts."""

STUB = f"__import__('{__package__}.remote').remote.fill(globals())\n".encode()

_HOME = str(Path(__file__).parents[1])
_SKIPS_STARTUP = re.compile(r"-[A-Za-z]*[EIS][A-Za-z]*")
_RUNS_CODE = {"exec", "function.__new__"}
_STARTS_PROGRAM = {"subprocess.Popen", "os.system", "os.exec", "os.posix_spawn"}
_IMPORTERS = {"importlib._bootstrap", "_frozen_importlib", "runpy"}
# These handle only code and pickles of their own making.
_GENERATORS = {"collections", "dataclasses"}
_MESSENGERS = {"multiprocessing", __package__}
_MAY_OPEN_STUB = {"runpy", "traceback", "warnings"}


class Breach(BaseException):
    """The proxy cannot serve this use. It passes through an evaluator's `except Exception`."""


class Records:
    """What has happened in one evaluation, in any of its processes."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def add(self, name: str, line: str = "") -> None:
        with (self.folder / name).open("a") as file:
            file.write(f"{line}\n")

    def mark(self, name: str) -> None:
        if not self.has(name):
            self.add(name)

    def mark_apart(self, name: str) -> None:
        """Mark `words`, `text` or `unguarded`. A command that runs already can be fed later."""
        self.mark(name)
        if self.has("unguarded") and (self.has("text") or self.has("words")):
            self.breach("the evaluator could pass the program's text to a command")

    def has(self, name: str) -> bool:
        return (self.folder / name).exists()

    def read(self, name: str) -> list[str]:
        return (self.folder / name).read_text().splitlines() if self.has(name) else []

    def breach(self, reason: str) -> NoReturn:
        self.add("breaches", reason)
        raise Breach(reason)


class Guard:
    def __init__(self, records: Records) -> None:
        self.records = records
        brief = json.loads(records.read("brief")[0])
        self.objects: list[str] | None = brief["objects"]
        """Those whose attributes may be used; None in the trial, which lists them."""
        self._program: str = brief["program"]
        self._stage: str = brief["stage"]
        self._private: str = brief["private"]
        self._writable = tuple(brief["writable"])

    def watch(self) -> None:
        """From now until this process ends."""
        sys.addaudithook(self._audit)

    def serve_source(self, source: bytes) -> None:
        """Have `open` give the program's real text, for checks on its length or its words."""
        real_open = io.open

        def opener(file: Any, mode: str = "r", *args: Any, **options: Any) -> Any:
            if not self._is_program(file) or set(mode) - set("rbt"):
                return real_open(file, mode, *args, **options)
            self.records.mark_apart("text")
            options |= zip(("buffering", "encoding", "errors", "newline"), args, strict=False)
            options.pop("buffering", None)
            content = io.BytesIO(source)
            return content if "b" in mode else io.TextIOWrapper(content, **options)

        builtins.open = io.open = opener

    def _audit(self, event: str, args: tuple[Any, ...]) -> None:
        if event == "open":
            if self._is_program(args[0]) and not self._opens_to_import():
                self.records.breach("the evaluator does more with the file than import or read it")
        elif event in _RUNS_CODE:
            self._check_code(args[0])
        elif event == "pickle.find_class":
            self._check_pickle()
        elif event in _STARTS_PROGRAM and not self._in_library_import():
            self._check_command(args)
            if event == "os.system" or not _will_be_guarded(args[0], args[1], args[-1]):
                self.records.mark_apart("unguarded")

    def _check_code(self, code: object) -> None:
        module, file = _caller()
        # In the evaluator's own `eval`, even a single word can name the answer.
        is_own = file.startswith(self._writable)
        if not (self.records.has("text") or (is_own and self.records.has("words"))):
            return
        if module in _IMPORTERS and isinstance(code, CodeType):
            is_known = self._is_known(code)
        else:
            is_known = module in _GENERATORS or self._in_library_import()
        if not is_known:
            self.records.breach("the evaluator executes code after it has text from the program")

    def _check_pickle(self) -> None:
        is_known = _caller()[0].partition(".")[0] in _MESSENGERS or self._in_library_import()
        if self.records.has("text") and not is_known:
            self.records.breach("the evaluator unpickles after it has text from the program")

    def _check_command(self, args: tuple[Any, ...]) -> None:
        if self.records.has("text"):
            self.records.breach("the evaluator runs a command after it has text from the program")
        names_program = os.path.basename(self._program) in repr(args[:2])
        if not self._program.endswith(".py") or (names_program and not _is_python(args[0])):
            self.records.breach("the evaluator hands the program to another command")

    def _is_program(self, file: object) -> bool:
        if not isinstance(file, str | bytes | os.PathLike):
            return False
        path = os.fsdecode(file)
        same_name = os.path.basename(path) == os.path.basename(self._program)
        return same_name and os.path.realpath(path) == os.path.realpath(self._program)

    def _opens_to_import(self) -> bool:
        return any(
            frame.f_code.co_name == "get_code" or _module(frame) in _MAY_OPEN_STUB
            for frame in self._library_frames()
        )

    def _is_known(self, code: CodeType) -> bool:
        """Whether it is installed, the stub, or a file of the task as the task has it."""
        path = os.path.abspath(code.co_filename)
        if code.co_filename.startswith("<frozen "):
            return True
        if self._is_program(path):  # An evaluator's own loader may have put other text there.
            return code == compile(STUB, path, "exec")
        original = path.replace(self._stage, self._private, 1)
        if original.startswith(self._writable) or not os.path.isfile(original):
            return False
        return original == path or filecmp.cmp(original, path, shallow=False)

    def _in_library_import(self) -> bool:
        return any(
            frame.f_code.co_name == "<module>" and _module(frame) != "__main__"
            for frame in self._library_frames()
        )

    def _library_frames(self) -> Iterator[FrameType]:
        """The callers since the evaluator's own code last had its say."""
        for frame in _callers():
            if frame.f_code.co_filename.startswith(self._writable):
                return
            yield frame


def _is_python(executable: object) -> bool:
    return os.path.basename(str(executable)).startswith("python")


def _will_be_guarded(executable: object, argv: list[Any], env: Any) -> bool:
    """Whether a command is a Python that will find this guard as it starts."""
    env = os.environ if env is None else env
    finds_guard = VARIABLE in env and _HOME in env.get("PYTHONPATH", "").split(os.pathsep)
    skips_startup = any(_SKIPS_STARTUP.fullmatch(str(word)) for word in argv)
    return _is_python(executable) and finds_guard and not skips_startup


def _caller() -> tuple[str, str]:
    """Its module and its file. Nothing calls a new Python's main script."""
    known = ((_module(frame), frame.f_code.co_filename) for frame in _callers())
    return next(known, ("", ""))


def _callers() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        if _module(frame) != __name__:
            yield frame
        frame = frame.f_back


def _module(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))
