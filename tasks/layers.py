"""Settings from a file or from the command line, each with the place that it came from."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from atoll.tasks.folder import is_secret, real
from atoll.tasks.shapes import Key, Shape, dotted, fields, inside, is_list, is_text, spelt_out
from atoll.tasks.spec import Spec, SpecError
from atoll.tasks.wording import shown
from atoll.tasks.yaml_reader import MAX_BYTES, MAX_DEPTH, parse, read_document, scalar

_OPEN_SECTIONS = (("params",), ("search", "policy_params"))


@dataclass(frozen=True)
class Layer:
    settings: Sequence[tuple[Key, Any]]
    file: Path | None = None
    """None for the command line, or a call from Python."""
    lines: Mapping[Key, int] = field(default_factory=dict)
    caller: str = "command line"
    """What to call it where it has no file."""

    @property
    def folder(self) -> Path:
        """What its paths are relative to."""
        return (self.file.parent if self.file else Path.cwd()).resolve()

    def sets(self, *key: str | int) -> bool:
        """Whether it sets the key, something within it, or something around it."""
        own, around = self._keys
        return key in around or any(key[:end] in own for end in range(1, len(key) + 1))

    def where(self, key: Key) -> str:
        if self.file is None:
            return self.caller
        while key and key not in self.lines:
            key = key[:-1]
        return f"{self.file}:{self.lines[key]}" if key else str(self.file)

    def error(self, key: Key, problem: str) -> SpecError:
        return SpecError(f"{self.where(key)}: {dotted(key)}: {problem}")

    @cached_property
    def _keys(self) -> tuple[set[Key], set[Key]]:
        """Those that it sets, and the sections that hold them."""
        own = {key for key, _ in self.settings}
        return own, {key[:end] for key in own for end in range(len(key))}


def own_file(path: Path) -> Path:
    """Refuse a link that leads out of the file's folder: a fault in it would be quoted."""
    target, folder = real(path), real(path.parent)
    if not target.is_relative_to(folder):
        raise SpecError(f"{path} is a link that leaves {folder}. Name {target} itself.")
    if target.name != path.name and any(map(is_secret, target.relative_to(folder).parts)):
        raise SpecError(f"{path} is a link to a place that may hold keys. Remove it.")
    return path


def file_layer(path: Path) -> Layer:
    document = read_document(path, Spec)
    if not isinstance(document.data, dict):
        found = "nothing" if document.data is None else shown(document.data)
        raise SpecError(f"{path}: expected lines of `key: value`, but found {found}.")
    return Layer(list(_leaves((), spelt_out(document.data, Spec))), path, document.lines)


def command_line(overrides: Sequence[str]) -> Layer:
    return Layer([leaf for override in overrides for leaf in _leaves(*_override(override))])


def arguments(settings: Mapping[str, Any]) -> Layer:
    """Settings from Python. A name may be a dotted path, as on the command line."""
    leaves: list[tuple[Key, Any]] = []
    for name, value in settings.items():
        if (key := _key(name)) is None:
            raise SpecError(f"arguments: {shown(name)} is not a key, such as budget.commits.")
        leaves += _leaves(key, spelt_out(value, inside(Spec, *key)))
    return Layer(leaves, caller="arguments")


def is_section(key: Key) -> bool:
    return bool(fields(inside(Spec, *key))) or key in _OPEN_SECTIONS


def _leaves(key: Key, value: Any) -> Iterator[tuple[Key, Any]]:
    """Split sections into their keys, so that setting one leaves the others alone."""
    if isinstance(value, dict) and is_section(key):
        for name, item in value.items():
            yield from _leaves((*key, name), item)
    else:
        yield key, value


def _override(override: str) -> tuple[Key, Any]:
    name, equals, text = override.partition("=")
    if name.count(".") + name.count("[") >= MAX_DEPTH or len(override) > MAX_BYTES:
        raise SpecError(
            f"command line: {shown(override)} is over the limit of "
            f"{MAX_DEPTH} levels or {MAX_BYTES:,} characters."
        )
    if not equals and os.path.isfile(override):
        raise SpecError(
            f"command line: {shown(override)} is a file, not key=value. Name the task's folder "
            "alone, and add program=PATH or evaluator=PATH if it has no task.yaml to name them."
        )
    if not equals or (key := _key(name)) is None:
        raise SpecError(
            f"command line: {shown(override)} is not key=value. "
            "Write it without spaces around the =, as in budget.commits=200."
        )
    shape = inside(Spec, *key)
    return key, spelt_out(_value(text.strip(), shape, f"command line: {dotted(key)}"), shape)


def _key(name: str) -> Key | None:
    parts = name.strip().replace("[", ".").replace("]", "").split(".")
    if not all(parts) or len(parts) > MAX_DEPTH:
        return None
    key: Key = ()
    for part in parts:
        is_index = is_list(inside(Spec, *key)) and part.isdecimal() and len(part) < 10
        key = (*key, int(part) if is_index else part)
    return key


def _value(text: str, shape: Shape, where: str) -> Any:
    if text.startswith(("[", "{")) and not is_text(shape):
        return parse(text, shape, where).data
    quote = text[:1]
    if quote in ("'", '"') and text.endswith(quote) and text.count(quote) == 2:
        return parse(text, shape, where).data
    return scalar(text, shape, where)
