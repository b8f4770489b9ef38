"""A Python file's tree, with what may safely change in it."""

import ast
import warnings
from codecs import BOM_UTF8
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import accumulate

from atoll.agentsys.offline.tokens import Span
from atoll.tasks.syntax import parse_python

_COUNTING_CALLS = {
    *("range", "arange", "zeros", "ones", "empty", "eye", "reshape", "randint", "integers"),
    *("combinations", "permutations", "islice", "pop", "seed", "default_rng", "Random"),
}
_FIRST_IS_A_VALUE = {"round", "polyfit", "roll", "repeat", "tile", "sample", "enumerate"}
_COUNTING_KEYWORDS = {"axis", "size", "shape", "num", "k", "n", "deg", "ddof", "maxsize", "seed"}
_WHOLE_OPERATORS = (ast.LShift, ast.RShift, ast.BitXor)
_INERT_FIELDS = {"decorator_list", "annotation", "returns", "pattern", "target", "targets"}


class Tree:
    def __init__(self, text: bytes, root: ast.Module) -> None:
        self.text = text
        self.root = root
        lengths = map(len, text.removeprefix(BOM_UTF8).splitlines(keepends=True))
        self._lines = list(accumulate(lengths, initial=3 * text.startswith(BOM_UTF8)))

    def span(self, node: ast.expr | ast.stmt) -> Span:
        end = self._lines[(node.end_lineno or 1) - 1] + (node.end_col_offset or 0)
        return self._lines[node.lineno - 1] + node.col_offset, end

    def code(self, node: ast.expr) -> str:
        return self.text[slice(*self.span(node))].decode()

    @cached_property
    def live(self) -> list[ast.AST]:
        """The nodes that can bear on a score, parents first."""
        nodes: list[ast.AST] = [self.root]
        for node in nodes:
            nodes.extend(live_children(node))
        return nodes

    @cached_property
    def counting(self) -> set[ast.AST]:
        """Indices, sizes and loop bounds, and what is assigned to the names in them."""
        found = [part for node in self.live for part in _counting_parts(node)]
        assigned: dict[str, list[ast.expr]] = {}
        for node in self.live:
            for name, value in _assignments(node):
                assigned.setdefault(name, []).append(value)
        for node in found:
            if isinstance(node, ast.Name):
                found += assigned.pop(node.id, [])
            elif isinstance(node, ast.BinOp | ast.UnaryOp | ast.Compare | ast.BoolOp | ast.Slice):
                found += ast.iter_child_nodes(node)
            elif isinstance(node, ast.Tuple):
                found += node.elts
        return set(found)


@lru_cache(maxsize=64)
def parse(text: bytes) -> Tree | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return Tree(text, parse_python(text.decode("utf-8-sig")))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def live_children(node: ast.AST) -> Iterator[ast.AST]:
    for name, value in ast.iter_fields(node):
        if name not in _INERT_FIELDS:
            for child in value if isinstance(value, list) else [value]:
                if isinstance(child, ast.AST) and child._fields and not _is_inert(child):
                    yield child


def called(node: ast.AST) -> str:
    """Return the last part of the name that a call calls, and nothing for any other node."""
    if not isinstance(node, ast.Call):
        return ""
    return getattr(node.func, "attr", None) or getattr(node.func, "id", "")


def _is_inert(node: ast.AST) -> bool:
    if isinstance(node, ast.If) and isinstance(node.test, ast.Compare):
        return getattr(node.test.left, "id", "") == "__name__"
    return isinstance(node, ast.Assert | ast.Raise | ast.JoinedStr) or called(node) == "print"


def _counting_parts(node: ast.AST) -> list[ast.AST]:
    match node:
        case ast.Subscript(slice=part) | ast.While(test=part):
            return [part]
        case ast.keyword(arg=name, value=part) if name in _COUNTING_KEYWORDS:
            return [part]
        case ast.BinOp(left=ast.List(), op=ast.Mult(), right=part):
            return [part]
        case ast.BinOp() if isinstance(node.op, _WHOLE_OPERATORS):
            return [node]
        case ast.Call() if called(node) in _COUNTING_CALLS:
            return [*node.args]
        case ast.Call() if called(node) in _FIRST_IS_A_VALUE:
            return [*node.args[1:]]
        case ast.Call() if called(node) in ("linspace", "full"):
            return [*node.args[2:3]] if called(node) == "linspace" else [*node.args[:1]]
    return []


def _assignments(node: ast.AST) -> Iterator[tuple[str, ast.expr]]:
    match node:
        case ast.Assign(targets=[ast.Tuple(elts=targets)], value=ast.Tuple(elts=values)):
            pairs = list(zip(targets, values, strict=False))
        case ast.Assign(targets=targets, value=value):
            pairs = [(target, value) for target in targets]
        case ast.AugAssign(target=target, value=value):
            pairs = [(target, value)]
        case ast.AnnAssign(target=target, value=ast.expr() as value):
            pairs = [(target, value)]
        case ast.arguments(args=names, defaults=values):
            yield from zip((name.arg for name in names[::-1]), values[::-1], strict=False)
            return
        case _:
            return
    yield from ((target.id, value) for target, value in pairs if isinstance(target, ast.Name))
