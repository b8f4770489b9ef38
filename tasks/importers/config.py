"""Another tool's settings: those that are read become a layer, and the rest are listed."""

import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from atoll.tasks.layers import Layer, own_file
from atoll.tasks.shapes import Key, dotted
from atoll.tasks.spec import SpecError
from atoll.tasks.wording import shown
from atoll.tasks.yaml_reader import read_document

MOST_LISTED = 60


@dataclass(slots=True)
class Config:
    file: Path
    data: Mapping[str, Any] = field(default_factory=dict)
    lines: Mapping[Key, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    _taken: set[Key] = field(default_factory=set)
    _settings: list[tuple[Key, Any]] = field(default_factory=list)
    _setting_lines: dict[Key, int] = field(default_factory=dict)

    @classmethod
    def read(cls, file: Path) -> "Config":
        document = read_document(own_file(file))
        if not isinstance(document.data, dict | None):
            raise SpecError(f"{file}: expected lines of `key: value`, not {shown(document.data)}.")
        return cls(file, document.data or {}, document.lines)

    def peek(self, name: str) -> Any:
        """Return the value at a dotted path, or None."""
        value: Any = self.data
        for part in name.split("."):
            value = value.get(part) if isinstance(value, Mapping) else None
        return value

    def take(self, name: str, shape: Any, default: Any = None) -> Any:
        """The same, checked against a type, and no longer listed as ignored."""
        self._taken.add(_key(name))
        if (value := self.peek(name)) is None:
            return default
        try:
            return TypeAdapter(shape).validate_python(value)
        except ValidationError as error:
            should = error.errors()[0]["msg"].removeprefix("Input ")
            raise self.error(name, f"{should}, not {shown(value)}.") from None

    def honour(self, theirs: str, ours: str, shape: Any) -> None:
        if (value := self.take(theirs, shape)) is not None:
            self.set(ours, value, theirs)

    def set(self, ours: str, value: Any, theirs: str = "") -> None:
        """Make one of Atoll's settings. Its faults are reported at the line of `theirs`."""
        self._settings.append((_key(ours), value))
        if _key(theirs) in self.lines:
            self._setting_lines[_key(ours)] = self.lines[_key(theirs)]

    def offer_model(self, name: object, base_url: object = None, key_env: object = None) -> None:
        """A folder from elsewhere never starts paid requests by itself."""
        settings = {"model": name, "model.base_url": base_url, "model.api_key_env": key_env}
        words = [f"{key}={text}" for key, text in settings.items() if text]
        if name and all(word.isprintable() and len(word) < 300 for word in words):
            offer = f"To use the model of {self.file.name}, set: {shlex.join(words)}"
            self.notes.append(offer)

    def error(self, name: str, problem: str) -> SpecError:
        return Layer([], self.file, self.lines).error(_key(name), problem)

    def layer(self) -> Layer:
        return Layer(self._settings, self.file, self._setting_lines)

    def notices(self) -> list[str]:
        names = [dotted(key)[:80] for key in self._keys() if key not in self._taken]
        more = f", and {len(names) - MOST_LISTED} more" if len(names) > MOST_LISTED else ""
        ignored = f"Ignored in {self.file.name}: {', '.join(names[:MOST_LISTED])}{more}."
        return [ignored, *self.notes] if names else self.notes

    def _keys(self) -> Iterator[Key]:
        for name, value in self.data.items():
            if isinstance(value, Mapping):
                yield from ((name, inner) for inner in value if value[inner] is not None)
            elif value is not None:
                yield (name,)


def _key(name: str) -> Key:
    return tuple(name.split("."))
