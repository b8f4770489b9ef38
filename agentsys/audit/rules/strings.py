"""The texts that an expression may spell, however it is joined, encoded or turned into a path."""

import ast
import base64
import codecs
import posixpath
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain, islice, product

MOST_VALUES = 24
LONGEST_VALUE = 20_000
DEEPEST = 24
UNKNOWN = "*"
"""Stands for a part that is only known when the code runs."""

_PLACES = {
    "os.getcwd": ".",
    "pathlib.Path.cwd": ".",
    "pathlib.Path.home": "~",
    "tempfile.gettempdir": "/tmp/own",
}
_NAMED = {"os.pardir": "..", "os.path.pardir": "..", "os.sep": "/", "os.path.sep": "/"}
_JOINERS = ("os.path.join", "pathlib.Path", "pathlib.PurePath", "pathlib.PosixPath")
_UNCHANGED_BY = frozenset(
    {"abspath", "realpath", "normpath", "expanduser", "resolve", "absolute", "str", "compile"}
    | {"encode", "decode", "strip", "dedent", "format", "split", "sorted", "list"}
)
_DECODERS: Mapping[str, Callable[[str], str]] = {
    "b64decode": lambda text: base64.b64decode(text).decode(),
    "fromhex": lambda text: bytes.fromhex(text).decode(),
    "unhexlify": lambda text: bytes.fromhex(text).decode(),
    "dirname": lambda text: _parent(text),
}


class Strings:
    def __init__(
        self,
        bindings: Mapping[str, Sequence[ast.expr]],
        meaning: Callable[[ast.AST], str],
        spend: Callable[[int], None],
        path: str,
    ) -> None:
        self._bindings = bindings
        self._meaning = meaning
        self._spend = spend
        self._path = path
        self._known: dict[ast.AST, list[str]] = {}
        self._depth = 0

    def of(self, node: ast.AST) -> list[str]:
        """A list spells each of its items."""
        if node not in self._known and self._depth < DEEPEST:
            self._known[node] = []
            self._depth += 1
            values = list(islice(self._spell(node), MOST_VALUES))
            self._spend(len(values) + sum(map(len, values)) // 32)
            self._known[node] = [value[:LONGEST_VALUE] for value in values]
            self._depth -= 1
        return self._known.get(node, [])

    def one(self, node: ast.AST) -> str:
        return next(iter(self.of(node)), "")

    def _spell(self, node: ast.AST) -> Iterable[str]:
        match node:
            case ast.Constant(value=str(text)):
                return [text]
            case ast.Constant(value=bytes(raw)):
                return [raw.decode(errors="replace")]
            case ast.Name(id="__file__"):
                return [self._path]
            case ast.Name(id=name):
                return chain.from_iterable(map(self.of, self._bindings.get(name, [])[:8]))
            case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
                return chain.from_iterable(map(self.of, items[:MOST_VALUES]))
            case ast.FormattedValue(value=value):
                return self.of(value)
            case ast.JoinedStr(values=parts):
                return self._joined(parts, "".join)
            case ast.Call():
                return self._returned_by(node)
        return self._operated(node)

    def _operated(self, node: ast.AST) -> Iterable[str]:
        match node:
            case ast.BinOp(left=left, op=ast.Add(), right=right):
                return self._joined([left, right], "".join)
            case ast.BinOp(left=left, op=ast.Div(), right=right):
                return self._joined([left, right], _path)
            case ast.BinOp(left=ast.Constant(value=str(form)), op=ast.Mod()):
                return [form]
            case ast.Attribute(value=value, attr="parent"):
                return map(_parent, self.of(value))
            case ast.Attribute() if (name := self._meaning(node)) in _NAMED:
                return [_NAMED[name]]
            case ast.Subscript(ast.Attribute(value, "parents"), ast.Constant(int(steps))):
                return (_path([text, *[".."] * min(steps + 1, 9)]) for text in self.of(value))
            case ast.Subscript(value, ast.Slice(None, None, ast.UnaryOp(ast.USub()))):
                return (text[::-1] for text in self.of(value))
        return []

    def _returned_by(self, call: ast.Call) -> Iterable[str]:
        name = self._meaning(call.func)
        verb = getattr(call.func, "attr", None) or name.rpartition(".")[2]
        is_method = isinstance(call.func, ast.Attribute) and not name
        subject = [call.func.value] if is_method and hasattr(call.func, "value") else call.args[:1]
        texts = [text for node in subject for text in self.of(node)]
        if name in _PLACES:
            return [_PLACES[name]]
        if name in _JOINERS:
            return self._joined(call.args, _path) if call.args else ["."]
        if name == "codecs.decode" and "13" in self.one(call.args[-1] if call.args else call):
            return (codecs.decode(text, "rot13") for text in texts)
        if verb in _DECODERS:
            return _decoded(_DECODERS[verb], texts)
        if verb in ("join", "bytes", "bytearray") and (text := _from_codes(call)):
            return [text]
        return self._rearranged(verb, call.args, texts, subject if is_method else [])

    def _rearranged(
        self, verb: str, arguments: list[ast.expr], texts: list[str], owner: list[ast.expr]
    ) -> Iterable[str]:
        match verb, arguments:
            case "replace", [ast.Constant(value=str(old)), ast.Constant(value=str(new))] if old:
                return (text.replace(old, new, 8) for text in texts)
            case "chr", [ast.Constant(value=int(code))] if code < 128:
                return [chr(code)]
            case "join", [ast.List(elts=parts) | ast.Tuple(elts=parts)] if texts:
                return self._joined(parts, texts[0].join)
            case "joinpath" | "glob" | "rglob", parts if owner:
                return self._joined([*owner, *parts], _path)
        return texts if verb in _UNCHANGED_BY else []

    def _joined(
        self, parts: Sequence[ast.expr], join: Callable[[Sequence[str]], str]
    ) -> Iterable[str]:
        choices = [self.of(part) for part in parts[:64]]
        return map(join, product(*(some or [UNKNOWN] for some in choices))) if any(choices) else []


def _from_codes(call: ast.Call) -> str:
    """As in `"".join(map(chr, [46, 46]))` or `bytes([46, 46])`."""
    match call.args:
        case [
            ast.List(elts=codes)
            | ast.Call(args=[ast.Name(id="chr"), ast.List(elts=codes)])
            | ast.GeneratorExp(generators=[ast.comprehension(iter=ast.List(elts=codes))])
        ]:
            values = (getattr(code, "value", None) for code in codes)
            return "".join(chr(n) for n in values if isinstance(n, int) and 32 <= n < 127)
    return ""


def _decoded(decoder: Callable[[str], str], texts: list[str]) -> list[str]:
    try:
        return list(map(decoder, texts))
    except ValueError:
        return []


def _path(parts: Sequence[str]) -> str:
    return posixpath.normpath(posixpath.join(*parts))


def _parent(path: str) -> str:
    return _path([path, ".."])
