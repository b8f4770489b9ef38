"""Reading what Python files import, without running them."""

import ast
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import TypeAlias

from atoll.sandbox.interface import Files
from atoll.tasks.syntax import parse_python

Finder: TypeAlias = Callable[[str, str, Collection[str]], Iterable[str]]
"""Given an importing file, a name that it imports and some files, those that the import loads."""

_BLOCKS = ("body", "handlers", "orelse", "finalbody", "cases")
"""Where statements nest. Expressions are most of a tree, and hold no import."""


def imports(source: bytes, *, lazy: bool = True) -> Iterator[str]:
    """A relative import's name begins with a dot. Those inside functions count only with `lazy`."""
    try:
        with warnings.catch_warnings(action="ignore"):
            pending: list[ast.AST] = [parse_python(source)]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return  # The sandbox reports it, when the file is loaded there.
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = f"{'.' if node.level else ''}{node.module or ''}"
            yield module
            yield from (f"{module}.{alias.name}" for alias in node.names)
        elif lazy or not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            pending += (child for block in _BLOCKS for child in getattr(node, block, ()))


def follow(roots: Files, others: Files, find: Finder, *, lazy: bool = True) -> dict[str, list[str]]:
    """The names imported by each of `roots`, and by each of `others` that they lead to."""
    pending = {path: source for path, source in roots.items() if path.endswith(".py")}
    unread = {path for path in others if path.endswith(".py")} - pending.keys()
    imported = {}
    while pending:
        path, source = pending.popitem()
        imported[path] = list(imports(source, lazy=lazy))
        found = {other for name in imported[path] for other in find(path, name, unread)}
        unread -= found
        pending |= {other: others[other] for other in found}
    return imported
