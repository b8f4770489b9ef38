"""A Python source, indexed so that rules can ask what a name stands for."""

import ast
import builtins
import warnings
import weakref
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from typing import TypeVar, cast

from atoll.agentsys.audit.rules.strings import Strings
from atoll.tasks.syntax import parse_python

LONGEST_PARSED = 500_000
MOST_STEPS = 2_000_000
"""Nodes that the rules may visit in one source. Real programs take a few visits to each."""
MOST_HOPS = 12
"""Aliases and attributes followed from one name."""

Node = TypeVar("Node", bound=ast.AST)
Function = ast.FunctionDef | ast.AsyncFunctionDef

_IMPORTERS = ("builtins.__import__", "importlib.import_module", "importlib.__import__")
_GROWERS = ("append", "extend", "add", "update", "insert", "setdefault")


class TooIntricate(Exception):
    """Reading the source any further would take out of all proportion."""


def parsed(source: str) -> ast.Module | None:
    """None for what is too long, too deeply nested or not Python."""
    if len(source) > LONGEST_PARSED:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            return parse_python(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


class Script:
    """Names are taken as one across scopes and over time, which is enough to follow an alias."""

    def __init__(self, tree: ast.Module, path: str) -> None:
        self.tree = tree
        self._steps = 0
        self.parents: dict[ast.AST, ast.AST] = {}
        self._children: dict[ast.AST, list[ast.AST]] = {}
        self._by_type = defaultdict[type, list[ast.AST]](list)
        self._meanings: dict[ast.AST, str] = {}
        nodes: list[ast.AST] = [tree]
        for node in nodes:
            self._by_type[type(node)].append(node)
            self._children[node] = children = _children_of(node)
            nodes += children
            for child in children:
                self.parents[child] = node
        functions: list[Function] = [*self.all(ast.FunctionDef), *self.all(ast.AsyncFunctionDef)]
        self.functions = {node.name: node for node in functions}
        self.parameters = {node.arg for node in self.all(ast.arg)} - {"self", "cls"}
        self.imports = dict(self._imports())
        self._starred = [
            node.module for node in self.all(ast.ImportFrom) if node.names[0].name == "*"
        ]
        self.bindings = defaultdict[str, list[ast.expr]](list)
        for name, value in self._bindings():
            self.bindings[name].append(value)
        # With no cycle the tree is freed at once, and the next is built in memory that is warm.
        weak = weakref.proxy(self)
        self.strings = Strings(
            self.bindings, partial(Script.meaning, weak), partial(Script._spend, weak), path
        )
        self.calls = [(self.meaning(call.func), call) for call in self.all(ast.Call)]

    @cached_property
    def uses(self) -> Counter[str]:
        """How often each name is set or read."""
        return Counter(node.id for node in self.all(ast.Name))

    def all(self, kind: type[Node]) -> list[Node]:
        return cast("list[Node]", self._by_type.get(kind, []))

    def walk(self, node: ast.AST) -> list[ast.AST]:
        """It, and all that it holds."""
        nodes = [node]
        for inner in nodes:
            nodes += self._children[inner]
        self._spend(len(nodes))
        return nodes

    def around(self, node: ast.AST) -> Iterator[ast.AST]:
        """Its parent, then that one's, and so on."""
        while node in self.parents:
            self._spend(1)
            node = self.parents[node]
            yield node

    def function_of(self, node: ast.AST) -> Function | ast.Lambda | None:
        return next((n for n in self.around(node) if isinstance(n, Function | ast.Lambda)), None)

    def values_of(self, node: ast.expr) -> list[ast.expr]:
        """What a name is set to, or else the expression itself."""
        return self.bindings.get(node.id, [])[:8] if isinstance(node, ast.Name) else [node]

    def meaning(self, node: ast.AST, hops: int = 0) -> str:
        """The dotted name that it stands for, as in `os.environ`. Empty if nothing imported."""
        if node not in self._meanings and hops < MOST_HOPS:
            self._meanings[node] = ""
            self._meanings[node] = self._meaning(node, hops + 1)
        return self._meanings.get(node, "")

    def spread(self, is_source: Callable[[ast.AST], bool], names: Iterable[str] = ()) -> set[str]:
        """These names, and all that get their value from them or from a source."""
        reached, takers = set(names), defaultdict[str, set[str]](set)
        for name, value in self._flows():
            for node in self.walk(value):
                if is_source(node):
                    reached.add(name)
                elif isinstance(node, ast.Name):
                    takers[node.id].add(name)
        waiting = list(reached)
        while waiting:
            fresh = takers.pop(waiting.pop(), set()) - reached
            reached |= fresh
            waiting += fresh
        return reached

    def _spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MOST_STEPS:
            raise TooIntricate

    def _meaning(self, node: ast.AST, hops: int) -> str:
        match node:
            case ast.Name(id=name):
                return self._meaning_of_name(name, hops)
            case ast.Attribute(value=owner, attr=name):
                return _dotted(self.meaning(owner, hops), name)
            case ast.Call(func=function, args=[first, *rest]):
                called = self.meaning(function, hops)
                if called in _IMPORTERS:
                    return self.strings.one(first)
                if called == "builtins.getattr" and rest:
                    return _dotted(self.meaning(first, hops), self.strings.one(rest[0]))
                return _dotted(self.meaning(first, hops), "__dict__") * (called == "builtins.vars")
            case ast.Subscript(value=owner, slice=key):
                table = self.meaning(owner, hops)
                if table == "sys.modules":
                    return self.strings.one(key)
                if table.endswith(".__dict__"):
                    return _dotted(table.removesuffix(".__dict__"), self.strings.one(key))
        return ""

    def _meaning_of_name(self, name: str, hops: int) -> str:
        if name in self.imports:
            return self.imports[name]
        if name in self.bindings:
            return next(filter(None, (self.meaning(v, hops) for v in self.bindings[name][:8])), "")
        if name in self.functions or name in self.parameters:
            return ""
        if name in vars(builtins):
            return f"builtins.{name}"
        if name == "__builtins__":
            return "builtins"
        return f"{self._starred[-1]}.{name}" if self._starred else ""

    def _imports(self) -> Iterator[tuple[str, str]]:
        for plain in self.all(ast.Import):
            for alias in plain.names:
                top = alias.name.partition(".")[0]
                yield alias.asname or top, alias.name if alias.asname else top
        for picking in self.all(ast.ImportFrom):
            for alias in picking.names:
                yield alias.asname or alias.name, f"{picking.module or '.'}.{alias.name}"

    def _bindings(self) -> Iterator[tuple[str, ast.expr]]:
        """What names are set to: by assignment, by a loop, or as the arguments of a call."""
        for target, value in self._assignments():
            if isinstance(target, ast.Name):
                yield target.id, value
            elif isinstance(target, ast.Tuple):
                rows = value.elts[:8] if isinstance(value, ast.List) else [value]
                for row in (one for one in rows if isinstance(one, ast.Tuple)):
                    pairs = zip(target.elts, row.elts, strict=False)
                    yield from ((one.id, part) for one, part in pairs if isinstance(one, ast.Name))
        for call in self.all(ast.Call):
            if isinstance(call.func, ast.Name) and (function := self.functions.get(call.func.id)):
                yield from zip((one.arg for one in function.args.args), call.args, strict=False)

    def _assignments(self) -> Iterator[tuple[ast.expr, ast.expr]]:
        for plain in self.all(ast.Assign):
            yield from ((target, plain.value) for target in plain.targets[:8])
        yield from ((node.target, node.value) for node in self.all(ast.AnnAssign) if node.value)
        yield from ((node.target, node.value) for node in self.all(ast.NamedExpr))
        yield from ((loop.target, loop.iter) for loop in self.all(ast.For))
        yield from ((loop.target, loop.iter) for loop in self.all(ast.comprehension))

    def _flows(self) -> Iterator[tuple[str, ast.expr]]:
        """Wider than the bindings: a name also takes in what is added to it or stored in it."""
        increments = ((node.target, node.value) for node in self.all(ast.AugAssign))
        for target, value in (*self._assignments(), *increments):
            parts = target.elts[:8] if isinstance(target, ast.Tuple) else [target]
            yield from ((name, value) for part in parts if (name := root_name(part)))
        for call in self.all(ast.Call):
            grows = isinstance(call.func, ast.Attribute) and call.func.attr in _GROWERS
            if grows and (name := root_name(call.func)):
                yield from ((name, argument) for argument in call.args)


def _children_of(node: ast.AST) -> list[ast.AST]:
    """Names and constants are most of any tree, and hold nothing that a rule walks into."""
    children: list[ast.AST] = []
    for name in () if type(node) in (ast.Name, ast.Constant) else node._fields:
        value = getattr(node, name)
        if type(value) is list:
            children += [item for item in value if isinstance(item, ast.AST)]
        elif isinstance(value, ast.AST):
            children.append(value)
    return children


def is_number(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) and type(node.value) in (int, float)


def is_stdin(node: ast.AST) -> bool:
    match node:
        case ast.Attribute(attr="stdin") | ast.Name(id="stdin"):
            return True
        case ast.Call(func=ast.Name(id="input")) | ast.Call(ast.Name("open"), [ast.Constant(0)]):
            return True
    return False


def root_name(node: ast.AST) -> str | None:
    """The `a` of `a.b[c].d`."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else None


def last_name(call: ast.Call) -> str:
    """The `c` of `a.b.c()`, whatever `a` is."""
    return str(getattr(call.func, "attr", None) or getattr(call.func, "id", ""))


def names_in(node: ast.AST) -> set[str]:
    return {inner.id for inner in ast.walk(node) if isinstance(inner, ast.Name)}


def _dotted(owner: str, name: str) -> str:
    return f"{owner}.{name}" if owner and name else ""
