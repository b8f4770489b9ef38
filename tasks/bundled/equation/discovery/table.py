"""Picks the target and the inputs out of a user's table."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from atoll import Rejected
from atoll.tasks.runtime.tables import Table

from .expression import Array
from .naming import find, listed
from .settings import Settings


@dataclass(frozen=True)
class Measurements:
    columns: list[str]
    """The target, then the inputs."""
    rows: Array
    notes: list[str]


def read_table(path: Path, settings: Settings) -> Measurements:
    table = Table(
        path,
        is_header=lambda row: find(settings.target or "", row) is not None,
        sheet=settings.sheet,
        decimal=settings.decimal,
        encoding=settings.encoding,
    )
    if settings.target is None:
        raise Rejected(f"params.target: name the column to explain, one of {listed(table.names)}.")
    target = _named(table, "target", settings.target)
    if settings.inputs is None:
        values = _all_usable(table, target)
    else:
        inputs = [_named(table, "inputs", name) for name in settings.inputs]
        if target in inputs:
            raise Rejected("params.inputs must not include the target.")
        values = table.numbers([target, *inputs])
    rows = np.array(list(values.values()))
    is_complete = np.isfinite(rows).all(axis=0)
    if count := int(np.sum(~is_complete)):
        table.notes.append(f"Rows left out for an empty or missing value: {count:,}.")
    names = [table.names[column] for column in values]
    return Measurements(names, rows[:, is_complete], table.notes)


def _named(table: Table, key: str, name: str) -> int:
    column = find(name, table.names)
    if column is None:
        raise Rejected(f"params.{key}: no column is {name!r}. There are: {listed(table.names)}.")
    return table.require_numbers(column, key)


def _all_usable(table: Table, target: int) -> dict[int, Array]:
    def leave_out(column: int, why: str) -> None:
        name = repr(table.names[column]) if table.names[column] else column + 1
        table.notes.append(f"Column {name} {why}, and is left out.")

    numeric = [target]
    for column, name in enumerate(table.names):
        if name and table.is_numeric(column):
            numeric.append(table.require_numbers(column, "data"))
        elif name or any(cell != "" for cell in table.cells[column]):
            leave_out(column, "does not hold numbers" if name else "has no name")
    values = table.numbers(numeric)
    for column in list(values):
        if np.isfinite(values[column]).sum() < np.isfinite(values[target]).sum() / 2:
            leave_out(column, "is mostly empty")
            del values[column]
    return values
