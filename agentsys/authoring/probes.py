"""Programs that do not do the task. An evaluator that rewards one would mislead a search."""

import ast
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from atoll.sandbox.interface import Files
from atoll.tasks.editable import Editable
from atoll.tasks.syntax import parse_python

Kind = Literal["dead", "senseless", "constant"]
"""No program at all; one whose answers mean nothing; one whose answers may happen to be good."""

GIBBERISH = b") this is no program (\n"

_DECORATORS: list[tuple[str, Kind, str]] = [
    ("returns None", "senseless", "_always(None)"),
    ("returns an empty list", "senseless", "_always([])"),
    ("returns NaN", "senseless", "_always(float('nan'))"),
    ("returns NaN in the right shape", "senseless", "_filled_with(float('nan'))"),
    ("returns 0", "constant", "_always(0)"),
    ("returns 1", "constant", "_always(1)"),
    ("returns zeros in the right shape", "constant", "_filled_with(0)"),
]


@dataclass(frozen=True, slots=True)
class Probe:
    name: str
    """Completes "A program that"."""
    kind: Kind
    program: Files


def probes(start: Files, editable: Editable) -> Iterator[Probe]:
    """Each changes every editable file. Those that change functions need Python."""

    def changed(change: Callable[[str], bytes]) -> Files:
        return {**start, **{path: change(path) for path in filter(editable.allows, start)}}

    def holding(text: bytes) -> Files:
        marked = editable.marked
        return changed(
            lambda path: (
                marked[path].filled([text] * len(marked[path].blocks)) if path in marked else text
            )
        )

    # Parsing is the slow part, so each file is parsed once for all decorators.
    blanks = {path: _decorated(path, start[path]) for path in filter(editable.allows, start)}

    def decorated(decorator: str) -> Files:
        return changed(lambda path: f"@{decorator}".encode().join(blanks[path]))

    found = [
        Probe("is empty", "dead", holding(b"")),
        Probe("is gibberish", "dead", holding(GIBBERISH)),
        *(Probe(name, kind, decorated(decorator)) for name, kind, decorator in _DECORATORS),
    ]
    return (probe for probe in found if probe.program != start)


def _decorated(path: str, content: bytes) -> list[bytes]:
    """The file, cut wherever a decorator's text goes.

    Markers are no obstacle, since code in a block can redefine what lies outside it.
    """
    if not path.endswith(".py"):
        return [content]
    try:
        with warnings.catch_warnings(action="ignore"):
            module = parse_python(content)
        if not _decorate(module, ast.Name("\0")):  # A name is unparsed as it is spelt.
            return [content]
        futures = [n for n in module.body if getattr(n, "module", None) == "__future__"]
        rest = [n for n in module.body if n not in futures]
        spoilers = Path(__file__).with_name("spoilers.py").read_text("utf-8")
        text = "\n".join([*map(ast.unparse, futures), spoilers, *map(ast.unparse, rest)])
        return text.encode().split(b"@\0")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return [content]


def _decorate(module: ast.Module, decorator: ast.expr) -> bool:
    functions = _functions(module)
    for function in functions:
        function.decorator_list.insert(0, decorator)
    classes = (node for node in module.body if isinstance(node, ast.ClassDef))
    methods = [method for one in classes for method in _functions(one)]
    for method in methods:
        # Under `property` and `staticmethod`, which must stay outermost.
        method.decorator_list.append(decorator)
    return bool(functions or methods)


def _functions(scope: ast.Module | ast.ClassDef) -> list[ast.FunctionDef]:
    """Not `main`, which is a script's way in: its output is what the others return."""
    functions = (node for node in scope.body if isinstance(node, ast.FunctionDef))
    return [one for one in functions if not one.name.startswith("__") and one.name != "main"]
