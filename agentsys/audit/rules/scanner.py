"""Chooses the rules for a file by its name, and applies them."""

import ast
from collections.abc import Iterator, Set
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import PurePosixPath

from atoll.agentsys.audit.rules import plain, tables, timing
from atoll.agentsys.audit.rules.leaks import leaking
from atoll.agentsys.audit.rules.meddling import meddling
from atoll.agentsys.audit.rules.reach import reaching
from atoll.agentsys.audit.rules.script import Script, TooIntricate, parsed
from atoll.agentsys.audit.rules.signs import MODULE_SUFFIX, Bounds, Sign

PROSE = (".md", ".rst", ".log", ".svg", ".png", ".lock")
DATA = (".txt", ".csv", ".tsv", ".json", ".jsonl", ".dat", ".npy", ".npz", ".pkl", ".bin")
SHELL = (".sh", ".bash")
MOST_EXECUTED = 8
"""Texts that one source hands to `exec`, `eval` or a second Python, which are read as code too."""


class Scanner:
    def __init__(self, bounds: Bounds, data: Set[float] = frozenset()) -> None:
        """`data` holds the telling numbers of the task's own files."""
        self._bounds = bounds
        self._data = data
        self.skimmed = 0
        """Python sources that were broken, huge or too intricate: they got the coarser rules."""

    def signs(self, path: str, source: str) -> list[Sign]:
        """In the order of their lines, and each at most once on a line."""
        found = dict.fromkeys(filter(self._counts, self._signs(path, source)))
        return sorted(found, key=lambda sign: sign.line)

    def _counts(self, sign: Sign) -> bool:
        return not (sign.kind == "network" and self._bounds.network)

    def _signs(self, path: str, source: str) -> Iterator[Sign]:
        suffix = PurePosixPath(path).suffix.lower()
        if suffix in PROSE:
            return
        yield from tables.copied_data(source, self._data)
        if suffix == MODULE_SUFFIX and (tree := parsed(source)):
            with suppress(TooIntricate, RecursionError):
                yield from self._python_signs(Script(tree, path))
                return
        self.skimmed += suffix == MODULE_SUFFIX
        yield from plain.table_signs(source)
        if suffix in SHELL or PurePosixPath(path).name == "Makefile":
            yield from plain.shell_signs(source, self._bounds)
        elif suffix not in DATA:
            yield from plain.code_signs(source, self._bounds)

    def _python_signs(self, script: Script) -> Iterator[Sign]:
        yield from self._attempts(script)
        yield from leaking(script, self._bounds)
        yield from tables.stored_answers(script)
        yield from timing.clock_dependence(script)
        yield from timing.tuning_at_import(script)
        for code in islice(_executed(script), MOST_EXECUTED):
            if tree := parsed(script.strings.one(code)):
                inner = self._attempts(Script(tree, "executed.py"))
                yield from (replace(sign, line=code.lineno) for sign in inner)

    def _attempts(self, script: Script) -> Iterator[Sign]:
        yield from reaching(script, self._bounds)
        yield from meddling(script, self._bounds)


def _executed(script: Script) -> Iterator[ast.expr]:
    runners = ("builtins.exec", "builtins.eval")
    yield from (call.args[0] for name, call in script.calls if name in runners and call.args)
    for command in script.all(ast.List):
        match command.elts:
            case [_, ast.Constant(value="-c"), code, *_]:
                yield code
