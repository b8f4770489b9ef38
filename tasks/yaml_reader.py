"""YAML as plain data, with the line of each key, within bounds that a stranger cannot pass."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.error import MarkedYAMLError, YAMLError, YAMLWarning
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from atoll.tasks.folder import read_file
from atoll.tasks.shapes import Key, Shape, dotted, inside, is_text
from atoll.tasks.spec import SpecError

MAX_BYTES = 256 * 1024
MAX_VALUES = 50_000
MAX_CHARACTERS = 4 * MAX_BYTES
MAX_DEPTH = 32

_TAG = "tag:yaml.org,2002:"
_TYPED = {_TAG + name for name in ("null", "bool", "int", "float")}
_KNOWN = _TYPED | {_TAG + name for name in ("str", "timestamp", "value", "merge", "map", "seq")}
_TOO_DEEP = f"nested more than {MAX_DEPTH} levels deep, or an alias contains itself."


@dataclass(frozen=True, slots=True)
class Document:
    data: Any
    lines: dict[Key, int]


def read_yaml(path: Path) -> Any:
    """Return a file's data. Keys are always text, and so are dates."""
    return read_document(path).data


def read_document(path: Path, shape: Shape = Any) -> Document:
    """Read a file, keeping a value as it was typed wherever `shape` wants text."""
    return parse(read_file(path, MAX_BYTES), shape, str(path))


def parse(source: bytes | str, shape: Shape, where: str) -> Document:
    reader = _Reader(where, numbered=isinstance(source, bytes))
    root = reader.compose(source)
    return Document(None if root is None else reader.build(root, shape, ()), reader.lines)


def scalar(text: str, shape: Shape, where: str) -> Any:
    """Read the whole of `text` as one unquoted value, so that `: ` and `#` mean nothing in it."""
    reader = _Reader(where, numbered=False)
    tag = reader.yaml.resolver.resolve(ScalarNode, text, (True, False))
    return reader.build(ScalarNode(tag, text), shape, ()) if str(tag) in _TYPED else text


class _Reader:
    def __init__(self, where: str, *, numbered: bool) -> None:
        self.yaml = YAML(typ="safe", pure=True)
        self.yaml.max_depth = MAX_DEPTH
        self.lines: dict[Key, int] = {}
        self._where = where
        self._numbered = numbered
        self._values = 0
        self._characters = 0

    def compose(self, source: bytes | str) -> Node | None:
        try:
            with warnings.catch_warnings(action="ignore", category=YAMLWarning):
                root: Node | None = self.yaml.compose(source)
        except MaxDepthExceededError as error:
            raise self._error(error.problem_mark, _TOO_DEEP) from None
        except MarkedYAMLError as error:
            raise self._error(error.problem_mark, _syntax(error)) from None
        except YAMLError:
            raise self._error(None, "this is not plain text. Save it as UTF-8.") from None
        except (AssertionError, ValueError, OverflowError) as error:
            # How the parser meets an unknown %YAML version or an escape beyond Unicode.
            raise self._error(None, f"not valid YAML: {error}.") from None
        return root

    def build(self, node: Node, shape: Shape, key: Key) -> Any:
        self._count(node, len(key))
        if node.tag not in _KNOWN:
            raise self._error(node.start_mark, f"the tag {node.tag!r} is not allowed. Remove it.")
        if isinstance(node, MappingNode):
            entries = self._entries(node, key, len(key))
            return {
                name: self._child(label, value, shape, (*key, name))
                for name, (label, value) in entries.items()
            }
        if isinstance(node, SequenceNode):
            return [self._child(item, item, shape, (*key, i)) for i, item in enumerate(node.value)]
        return self._scalar(node, shape)

    def _child(self, label: Node, value: Node, parent: Shape, key: Key) -> Any:
        self.lines[key] = label.start_mark.line + 1
        return self.build(value, inside(parent, key[-1]), key)

    def _scalar(self, node: Node, shape: Shape) -> Any:
        if node.tag not in _TYPED or (is_text(shape) and node.tag != _TAG + "null"):
            return node.value
        try:
            return self.yaml.constructor.construct_object(node)
        except (ValueError, LookupError):
            raise self._error(node.start_mark, f"cannot read {node.value[:40]!r}.") from None

    def _entries(self, node: Node, key: Key, depth: int) -> dict[str, tuple[Node, Node]]:
        """Return a mapping's own entries, over those that `<<` merges in."""
        if not isinstance(node, MappingNode):
            raise self._error(node.start_mark, "<< can merge only mappings.")
        own: dict[str, tuple[Node, Node]] = {}
        merged: dict[str, tuple[Node, Node]] = {}
        for label, value in node.value:
            self._count(label, depth)
            if not isinstance(label, ScalarNode):
                raise self._error(label.start_mark, "a key must be a name. Quote it if it is one.")
            if label.tag == _TAG + "merge":
                for base in value.value if isinstance(value, SequenceNode) else [value]:
                    self._count(base, depth)
                    merged = self._entries(base, key, depth + 1) | merged
            elif label.value in own:
                name, first = dotted((*key, label.value)), own[label.value][0].start_mark.line + 1
                problem = f"duplicate key {name}, first set on line {first}. Keep one of the two."
                raise self._error(label.start_mark, problem)
            else:
                own[label.value] = (label, value)
        return merged | own

    def _count(self, node: Node, depth: int) -> None:
        self._values += 1
        self._characters += len(node.value) if isinstance(node, ScalarNode) else 0
        if depth > MAX_DEPTH:
            raise self._error(node.start_mark, _TOO_DEEP)
        if self._values > MAX_VALUES or self._characters > MAX_CHARACTERS:
            raise self._error(
                None,
                f"too large: the limit is {MAX_VALUES:,} values and {MAX_CHARACTERS:,} characters "
                "with aliases expanded. Put data in a file of its own.",
            )

    def _error(self, mark: Any, problem: str) -> SpecError:
        line = f":{mark.line + 1}" if mark and self._numbered else ""
        return SpecError(f"{self._where}{line}: {problem}")


def _syntax(error: MarkedYAMLError) -> str:
    problem = str(error.problem)
    if "'\\t'" in problem:
        return "YAML does not allow a tab here. Use spaces."
    if "mapping values are not allowed" in problem:
        return "unexpected ':'. Check the indentation, and put quotes around text that holds ': '."
    if "alias" in problem or "alias" in str(error.context):
        return f"not valid YAML: {problem}. Put quotes around text that starts with '*'."
    began = f" from line {error.context_mark.line + 1}" if error.context_mark else ""
    return f"not valid YAML: {problem}" + (f" ({error.context}{began})." if error.context else ".")
