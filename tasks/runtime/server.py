"""The job that holds a candidate and answers its evaluator.

The candidate can rewrite all of this, so nothing here is a guard: see `process`.

A request is `(verb, *arguments)`. A reply is `(RETURNED, value)`, `(RAISED, kind, path, line,
traceback)`, or `(MISSING | UNSENDABLE | MISSHAPEN, explanation)`. A batch's rows and results
travel as bare bytes instead: see `copies`.
"""

import importlib
import os
import sys
import traceback
from pathlib import Path
from typing import TYPE_CHECKING, Any

from atoll.sandbox.interface import Cell, ChannelError, Plain
from atoll.tasks.runtime.errors import Misshapen, kind_of
from atoll.tasks.runtime.scripts import (
    Alias,
    import_from,
    load,
    open_console,
    own_traceback,
    relative,
)
from atoll.tasks.runtime.text import clip

if TYPE_CHECKING:
    from atoll.tasks.runtime.copies import Copies

RETURNED, RAISED, MISSING, UNSENDABLE, MISSHAPEN = range(5)
COMMAND_NOT_RUN = 127  # as in a shell


class Missing(Exception):
    """The program does not define what was asked for."""


class Server:
    """Each verb is a method."""

    _copies: "Copies"

    def __init__(
        self, cell: Cell, paths: list[str], entry_file: str | None, harness: str | None
    ) -> None:
        self._cell = cell
        self._folder = os.getcwd()
        self._paths = set(paths)
        self._searched = [path for path in (harness, entry_file) if path]
        self._functions: dict[str, Any] = {}
        self._objects: dict[int, Any] = {}
        self._transcript = open_console(self._folder)
        import_from(self._folder)
        if harness and entry_file:  # `program=FILE` keeps that file's name
            sys.meta_path.append(Alias("program", f"{self._folder}/{entry_file}"))

    def find(self, name: str) -> None:
        self._functions[name] = self._look_up(name)

    def copy(self, name: str, count: int, shape: tuple[int, ...]) -> None:
        self._cell.refuse_locks()  # While none of the program has run.
        from atoll.tasks.runtime.copies import Copies  # needs NumPy

        self._copies = Copies(lambda: self._look_up(name), count, shape, Path(self._folder))

    def independent(self) -> bool:
        return self._copies.independent()

    def pin(self, core: int) -> None:
        os.sched_setaffinity(0, [core])

    def call(self, name: str, args: Plain, kwargs: Plain) -> Any:
        return self._functions[name](*args, **kwargs)

    def new(self, name: str, args: Plain, kwargs: Plain, index: int) -> None:
        self._objects[index] = self.call(name, args, kwargs)

    def method(self, name: str, args: Plain, kwargs: Plain, index: int) -> Any:
        if not hasattr(self._objects[index], name):
            raise Missing
        return getattr(self._objects[index], name)(*args, **kwargs)

    def run(self, argv: list[str], stdin: bytes) -> tuple[int, bytes, bytes]:
        import subprocess

        try:
            done = subprocess.run(argv, input=stdin, capture_output=True, cwd=self._folder)
        except OSError as error:
            return COMMAND_NOT_RUN, b"", f"{argv[0]}: {error.strerror}\n".encode()
        errors = relative(done.stderr.decode(errors="surrogateescape"), self._folder)
        return done.returncode, done.stdout, errors.encode(errors="surrogateescape")

    def printed(self) -> str:
        return self._transcript.getvalue()

    def answer(self, request: Plain) -> Plain:
        try:
            if type(request) is bytes:
                return self._copies.answer(request)
            verb, *arguments = request
            return RETURNED, getattr(self, verb)(*arguments)
        except Missing as missing:
            return MISSING, str(missing)
        except Misshapen:
            return MISSHAPEN, ""
        except BaseException as error:  # noqa: BLE001 - whatever the program raises is its reply
            story = clip(own_traceback(error, self._folder))
            return RAISED, kind_of(error), *self._deepest_own_line(error), story

    def _look_up(self, name: str) -> Any:
        module_name, _, attribute = name.replace(":", ".").rpartition(".")
        if module_name:
            modules = [importlib.import_module(module_name)]
        elif self._searched:
            modules = [load(f"{self._folder}/{path}") for path in self._searched]
        else:
            raise Missing("It needs a main.py or a program.py.")
        owner = next((module for module in modules if hasattr(module, attribute)), None)
        if owner is None:
            raise Missing
        return getattr(owner, attribute)

    def _deepest_own_line(self, error: BaseException) -> tuple[str, int]:
        frames = reversed(list(traceback.walk_tb(error.__traceback__)))
        lines = ((relative(frame.f_code.co_filename, self._folder), at) for frame, at in frames)
        return next(((path, at) for path, at in lines if path in self._paths), ("", 0))


def serve(cell: Cell, layout: Plain) -> None:
    answer = Server(cell, **layout).answer
    channel = cell.channel
    while True:
        try:
            request = channel.receive()
        except ChannelError:
            return
        reply = answer(request)
        try:
            channel.send(reply)
        except TypeError as error:
            channel.send((UNSENDABLE, str(error)))
