"""The arithmetic in a Python file: where it can be rewritten, and from what pieces."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache

from atoll.agentsys.offline.syntax import Tree, called, live_children
from atoll.agentsys.offline.tokens import Span

MAX_DEPTH = 40
MATH = {"sin", "cos", "tanh", "exp", "log", "sqrt"}
EXTREMES = {"min", "max", "minimum", "maximum"}
_NUMERIC_CALLS = MATH | EXTREMES | {"abs", "float", "sum", "mean", "hypot"}
_ARITHMETIC = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Pow, ast.Mod, ast.FloorDiv)
_COMPREHENSIONS = (ast.ListComp, ast.GeneratorExp, ast.SetComp, ast.DictComp)


class Binding(IntEnum):
    """How tightly an expression holds together."""

    LOOSE = 0
    SUM = 1
    PRODUCT = 2
    SIGN = 3
    POWER = 4
    ATOM = 5


@dataclass(frozen=True, slots=True)
class Piece:
    code: str
    binding: Binding = Binding.ATOM
    names: frozenset[str] = frozenset()

    def within(self, needed: Binding) -> str:
        return self.code if self.binding >= needed and "\n" not in self.code else f"({self.code})"


@dataclass(frozen=True, slots=True)
class Site:
    """An expression that looks numeric."""

    node: ast.expr
    span: Span
    piece: Piece
    needs: Binding
    """What its surroundings ask of a replacement."""
    function: str
    known: frozenset[str]
    """The local names that have a value there."""
    formula_size: int
    """Nodes in the whole expression that it is part of."""
    is_result: bool


def piece(tree: Tree, node: ast.expr) -> Piece:
    names = frozenset(part.id for part in ast.walk(node) if isinstance(part, ast.Name))
    return Piece(tree.code(node), _binding(node), names)


@lru_cache(maxsize=64)
def sites(tree: Tree) -> list[Site]:
    functions = [node for node in tree.live if isinstance(node, ast.FunctionDef)]
    return [site for function in functions for site in _Finder(tree, function).sites()]


class _Finder:
    def __init__(self, tree: Tree, function: ast.FunctionDef) -> None:
        self._tree = tree
        self._function = function
        nodes = list(ast.walk(function))
        self._containers = {name for node in nodes for name in _used_as_containers(node)}
        self._containers -= {
            operand.id
            for node in nodes
            if isinstance(node, ast.BinOp)
            for operand in (node.left, node.right)
            if isinstance(operand, ast.Name)
        }

    def sites(self) -> Iterator[Site]:
        arguments = self._function.args
        named = [*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs]
        known = frozenset(argument.arg for argument in named) - {"self", "cls"}
        return self._block(self._function.body, known - self._containers)

    def _block(self, statements: list[ast.stmt], known: frozenset[str]) -> Iterator[Site]:
        for statement in statements:
            match statement:
                case ast.For():
                    yield from self._block(statement.body, known | self._bound(statement.target))
                case ast.If():
                    yield from self._formula(statement.test, statement, known)
                    yield from self._block(statement.body, known)
                    yield from self._block(statement.orelse, known)
                case ast.While() | ast.With() | ast.Try():
                    yield from self._block(statement.body, known)
                case ast.Return() | ast.Assign() | ast.AnnAssign() | ast.AugAssign() | ast.Expr():
                    if statement.value:
                        yield from self._formula(statement.value, statement, known)
                    if not isinstance(statement.value, (ast.List, ast.Dict, *_COMPREHENSIONS)):
                        known |= self._bound(statement)

    def _formula(self, root: ast.expr, parent: ast.stmt, known: frozenset[str]) -> Iterator[Site]:
        if called(root) == "print":
            return
        size = sum(isinstance(node, ast.expr) for node in ast.walk(root))
        queue: list[tuple[ast.AST, ast.AST, frozenset[str], int]] = [(root, parent, known, 0)]
        for node, above, names, depth in queue:
            if node in self._tree.counting or depth > MAX_DEPTH:
                continue
            if isinstance(node, _COMPREHENSIONS):
                names = names.union(*(self._bound(loop.target) for loop in node.generators))
            if isinstance(node, ast.expr) and self._is_numeric(node, above):
                span = self._tree.span(node)
                is_result = not isinstance(above, ast.BinOp | ast.UnaryOp | ast.Call | ast.Compare)
                yield Site(
                    node,
                    span,
                    piece(self._tree, node),
                    self._needs(node, above, span),
                    self._function.name,
                    names,
                    size,
                    is_result,
                )
            if not isinstance(node, ast.comprehension):
                queue += [(child, node, names, depth + 1) for child in live_children(node)]

    def _is_numeric(self, node: ast.expr, parent: ast.AST) -> bool:
        match node:
            case ast.BinOp():
                return isinstance(node.op, _ARITHMETIC) and not _is_sequence(node.left)
            case ast.Constant():
                return type(node.value) in (int, float) and _is_outcome(node, parent)
            case ast.Call() if called(node) in _NUMERIC_CALLS:
                return True
            case ast.UnaryOp():
                return isinstance(node.op, ast.USub) and not isinstance(node.operand, ast.Constant)
            case ast.Name() if node.id in self._containers:
                return False
            case ast.Name() | ast.Attribute() | ast.Subscript() | ast.Call():
                is_argument = called(parent) in _NUMERIC_CALLS and node in getattr(
                    parent, "args", []
                )
                is_operand = isinstance(parent, ast.BinOp | ast.UnaryOp | ast.Compare)
                return is_argument or is_operand or _is_outcome(node, parent)
        return False

    def _needs(self, node: ast.expr, parent: ast.AST, span: Span) -> Binding:
        text = self._tree.text
        if text[span[0] - 1 : span[0]] == b"(" and text[span[1] : span[1] + 1] == b")":
            return Binding.LOOSE
        if isinstance(parent, ast.BinOp):
            tighter = node is parent.right or isinstance(parent.op, ast.Pow)
            return Binding(_binding(parent) + tighter)
        if isinstance(parent, ast.UnaryOp):
            return Binding.POWER
        return Binding.ATOM if isinstance(parent, ast.Attribute | ast.Subscript) else Binding.SUM

    def _bound(self, target: ast.AST) -> frozenset[str]:
        stores = (node for node in ast.walk(target) if isinstance(node, ast.Name))
        names = frozenset(node.id for node in stores if isinstance(node.ctx, ast.Store))
        return names - self._containers


def _is_outcome(node: ast.expr, parent: ast.AST) -> bool:
    """Whether it is what a function returns, or what a comprehension collects."""
    return isinstance(parent, ast.Return) or getattr(parent, "elt", None) is node


def _is_sequence(node: ast.expr) -> bool:
    is_text = isinstance(node, ast.Constant) and isinstance(node.value, str | bytes)
    return is_text or isinstance(node, ast.List | ast.Tuple | ast.JoinedStr)


def _used_as_containers(node: ast.AST) -> Iterator[str]:
    for field in ("iter", "func", "value"):
        part = getattr(node, field, None)
        is_holder = field != "value" or isinstance(node, ast.Subscript | ast.Attribute)
        if is_holder and isinstance(part, ast.Name):
            yield part.id


def _binding(node: ast.AST) -> Binding:
    match node:
        case ast.BinOp(op=ast.Add() | ast.Sub()):
            return Binding.SUM
        case ast.BinOp(op=ast.Mult() | ast.Div() | ast.Mod() | ast.FloorDiv() | ast.MatMult()):
            return Binding.PRODUCT
        case ast.BinOp(op=ast.Pow()):
            return Binding.POWER
        case ast.UnaryOp(op=ast.USub() | ast.UAdd()):
            return Binding.SIGN
        case ast.Name() | ast.Constant() | ast.Call() | ast.Attribute() | ast.Subscript():
            return Binding.ATOM
    return Binding.LOOSE
