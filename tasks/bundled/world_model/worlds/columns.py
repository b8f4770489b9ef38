"""Finds the transitions in a table, by the names of its columns."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from atoll.tasks.runtime.tables import Table

from .model import Array
from .recording import BadData, Recording, roles_among
from .settings import Settings
from .transitions import are_whole
from .words import listed, note

ONE_COLUMN = ("rewards", "dones", "truncated", "episodes")
FLAGS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
ACTION = re.compile(r"(action|act)s?(_?\d+)?|actions?_(?!.*(prob|logp|mask|value|name)).*")
"""Loggers also write such columns as `action_prob`, which are no part of the action."""


def read_columns(path: Path, settings: Settings) -> Recording:
    table = Table(
        path,
        is_header=lambda row: "rewards" in roles_among(list(map(_folded, row))),
        sheet=None if settings.sheet is None else str(settings.sheet),
        decimal=settings.decimal,
        encoding=settings.encoding,
    )
    columns = _columns(table)
    _spell_as_numbers(table, columns)
    used = [table.require_numbers(at, "data") for group in columns.values() for at in group]
    numbers = table.numbers(used)
    labels = {role: [table.names[at] for at in group] for role, group in columns.items()}
    arrays = {
        role: _shaped(np.column_stack([numbers[at] for at in group]), labels[role])
        for role, group in columns.items()
    }
    if unused := [name for at, name in enumerate(table.names) if name and at not in used]:
        table.notes.append(f"Columns left unread: {listed(unused)}.")
    return Recording(arrays, {role: labels[role] for role in ("states", "actions")}, table.notes)


def _columns(table: Table) -> dict[str, list[int]]:
    """A part of the state is any column `x` that has a `next_x` or an `x_next`."""
    names = list(map(_folded, table.names))
    following = dict(_pairs(table, names))
    states = sorted(following)
    single = roles_among(names)
    columns = {
        "states": states,
        "next_states": [following[at] for at in states],
        "actions": [at for at, name in enumerate(names) if _is_action(name)],
    }
    for role in ONE_COLUMN:
        if role in single:
            columns[role] = [single[role]]
    needed = ("states", "actions", "rewards", "dones")
    if missing := [role.removesuffix("s") for role in needed if not columns.get(role)]:
        raise BadData(note("needs_columns", missing=listed(missing), names=listed(table.names)))
    _refuse_unpaired(table, names, states)
    return columns


def _pairs(table: Table, names: list[str]) -> Iterator[tuple[int, int]]:
    """The columns before and after a step. The next action or reward is no part of the state."""
    for at, name in enumerate(names):
        stem = _without_next(name)
        if stem in (name, "") or _is_action(stem) or roles_among([stem]).keys() & ONE_COLUMN:
            continue
        if stem not in names:
            raise BadData(f"there is a column {table.names[at]!r}, but no {stem!r}.")
        yield names.index(stem), at


def _is_action(name: str) -> bool:
    return bool(ACTION.fullmatch(name)) and name == _without_next(name)


def _without_next(name: str) -> str:
    return "_".join(word for word in name.split("_") if word != "next")


def _refuse_unpaired(table: Table, names: list[str], states: list[int]) -> None:
    """`state_2` beside `state_0` and `state_1` is part of the state, and cannot be left out."""
    families = {names[at].rstrip("0123456789") for at in states if names[at][-1:].isdigit()}
    for at, name in enumerate(names):
        if at not in states and name[-1:].isdigit() and name.rstrip("0123456789") in families:
            raise BadData(f"there is a column {table.names[at]!r}, but no 'next_{name}'.")


def _spell_as_numbers(table: Table, columns: dict[str, list[int]]) -> None:
    """Flags may be words, and episodes may have any labels."""
    for at in {at for group in columns.values() for at in group}:
        cells = table.cells[at]
        if [at] == columns.get("episodes"):
            numbers = {
                label: float(n) for n, label in enumerate(dict.fromkeys(cells)) if label != ""
            }
            table.cells[at] = [numbers.get(cell, cell) for cell in cells]
        elif str(cells[0]).lower() in FLAGS:
            table.cells[at] = [FLAGS.get(str(cell).lower(), cell) for cell in cells]


def _shaped(values: Array, labels: list[str]) -> Array:
    """A lone column is a number, unless it is numbered as an entry, like `action_0`."""
    is_whole = np.abs(values).max() < 2**53 and are_whole(values).all()
    values = values.astype(np.int64) if is_whole else values
    return values[:, 0] if len(labels) == 1 and not labels[0][-1:].isdigit() else values


def _folded(name: str) -> str:
    """`NextState[0]` becomes `next_state_0`."""
    return re.sub(r"[\W_]+|(?<=[Nn]ext)(?=[A-Z])|(?<=\w)(?=Next)", "_", name).lower().strip("_")
