"""An entry of `tasks` with `each` stands for many tasks: one for each value of that setting."""

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from atoll.agentsys.compare.study import MAX_NAME, Study
from atoll.sandbox.names import is_plain_name
from atoll.tasks.folder import is_left_out, real
from atoll.tasks.layers import Layer
from atoll.tasks.shapes import Key
from atoll.tasks.wording import shown


class Case(NamedTuple):
    entry: int
    name: str | None
    """None where the task's own name will do."""
    layers: list[Layer]
    """What sets it apart from the entry's other cases."""


def cases_of(study: Study) -> Iterator[Case]:
    for index, entry in enumerate(study.design.tasks):
        if entry.each is None:
            yield Case(index, entry.name, [])
            continue
        key = tuple(entry.each.split("."))
        layer, given = _last_word(study, index, key)
        values = given if isinstance(given, list) else _folders_in(given, layer, key)
        if not values:
            problem = f"{shown(given)} holds nothing to run. For one value, write [VALUE]."
            raise layer.error(key, problem)
        for name, value in zip(_names(values), values, strict=True):
            own = Layer([(key, value)], layer.file, layer.lines)
            yield Case(index, f"{entry.name}/{name}" if entry.name else name, [own])


def _last_word(study: Study, index: int, key: Key) -> tuple[Layer, Any]:
    for layer in (study.overrides, study.layer(("tasks", index)), study.layer(("settings",))):
        if key in (settings := dict(layer.settings)):
            return layer, settings[key]
    problem = f"set {study.design.tasks[index].each} to a list, or to a folder of folders."
    raise study.origin("tasks").error(("tasks", index, "each"), problem)


def _folders_in(given: object, layer: Layer, key: Key) -> list[str]:
    text = str(given)
    if not is_plain_name(text):
        raise layer.error(key, f"{shown(text)} is not a path. Name a folder.")
    folder = layer.folder / os.path.expanduser(text)
    if layer.file and not real(folder).is_relative_to(layer.folder):
        problem = f"{shown(text)} leads outside {layer.folder}. Give it on the command line."
        raise layer.error(key, problem)
    if not os.path.isdir(folder) or not os.access(folder, os.R_OK):
        raise layer.error(key, f"should be a list, or a folder of folders, not {shown(given)}.")
    inside = (path for path in sorted(folder.iterdir()) if not path.name.startswith("."))
    return [
        str(Path(text, path.name)) for path in inside if path.is_dir() and not is_left_out(path)
    ]


def _names(values: list[Any]) -> list[str]:
    """A path goes by its last part, unless another ends alike."""
    ends = [Path(str(value)).name for value in values]
    counts = Counter(ends)
    names = (end if counts[end] == 1 else str(one) for end, one in zip(ends, values, strict=True))
    return [name[-MAX_NAME:] for name in names]
