"""Finds the transitions in a table, by the names of its columns."""

import re
from pathlib import Path

import numpy as np

from atoll.tasks.runtime.tables import Table

from .model import Array
from .recording import BadData, Recording, roles_among
from .settings import Settings
from .transitions import are_whole
from .words import listed, note

FLAGS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
ACTION = re.compile(r"actions?(\d+|_.*)?")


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
    following = {}
    for at, name in enumerate(names):
        if (stem := re.sub(r"^next_|_next$", "", name)) != name:
            if stem not in names:
                raise BadData(f"there is a column {table.names[at]!r}, but no {stem!r}.")
            following[names.index(stem)] = at
    states = sorted(following)
    single = roles_among(names)
    columns = {
        "states": states,
        "next_states": [following[at] for at in states],
        "actions": [at for at, name in enumerate(names) if ACTION.fullmatch(name)],
    }
    for role in ("rewards", "dones", "truncated", "episodes"):
        if role in single:
            columns[role] = [single[role]]
    needed = ("states", "actions", "rewards", "dones")
    if missing := [role.removesuffix("s") for role in needed if not columns.get(role)]:
        raise BadData(note("needs_columns", missing=listed(missing), names=listed(table.names)))
    _refuse_unpaired(table, names, states)
    return columns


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
    return re.sub(r"[\W_]+", "_", name.lower()).strip("_")
