"""A user's record: which column is which variable, and which rows are held out."""

import re
from dataclasses import dataclass

import numpy as np

from atoll import Rejected
from atoll.tasks.runtime.tables import Table

from .facts import Array, Series
from .language import Model
from .settings import Settings
from .words import find, listed, recorded, text

TIME_UNITS = re.compile(r"(year|quarter|month|week|day|hour|minute|second|step)s?")
DATE_HEADING = re.compile(r"dates?|date[ _-]?time|timestamp")
PACKED_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d(\.0)?")
UNIT = re.compile(r"\s*[(\[][^()\[\]]*[)\]]$")
FEWEST_ROWS = 5
STRETCHES = 20
HELD_OUT = {"test": (0, 7, 13), "validation": (3, 10, 16)}
"""Stretches, counted back from the last. Whole ones, since neighbouring rows share their noise."""


@dataclass(frozen=True)
class Observations:
    time: Array
    """Never falling."""
    columns: dict[str, Array]
    """NaN in the gaps."""
    notes: tuple[str, ...] = ()

    def of_split(self, split: str) -> "Observations":
        """Rows that share a time share a split. The first time is always in `search`."""
        times, rank = np.unique(self.time, return_inverse=True)
        count = min(STRETCHES, len(times))
        back = count - 1 - rank * count // len(times)
        held = {name: np.isin(back, at) & (back < count - 1) for name, at in HELD_OUT.items()}
        rows = held[split] if split in held else ~(held["test"] | held["validation"])
        columns = {name: values[rows] for name, values in self.columns.items()}
        return Observations(self.time[rows], columns)

    def of_column(self, name: str) -> Series:
        """Without the gaps."""
        is_known = ~np.isnan(self.columns[name])
        return self.time[is_known], self.columns[name][is_known]


def read_observations(settings: Settings, model: Model | None) -> Observations:
    """Columns come under their variables' names or, without a model, under their own."""
    table = Table(
        str(settings.record),
        "record",
        is_header=lambda row: settings.time in row if settings.time else bool(_likely_times(row)),
        decimal=settings.decimal,
        encoding=settings.encoding,
    )
    clock = _time_column(table, settings.time, model)
    wanted, notes = _wanted(table, clock, settings, model)
    numbers = table.numbers([clock, *wanted.values()])
    has_values = np.isfinite([numbers[column] for column in wanted.values()]).any(axis=0)
    if len(timeless := np.flatnonzero(has_values & ~np.isfinite(numbers[clock]))):
        notes.append(f"Rows left out for having no time: {len(timeless):,}.")
    rows = np.flatnonzero(has_values & np.isfinite(numbers[clock]))
    rows = rows[np.argsort(numbers[clock][rows], kind="stable")]
    time = numbers[clock][rows]
    if len(np.unique(time)) < FEWEST_ROWS:
        raise table.error(f"it needs values at {FEWEST_ROWS} or more different times.")
    if model:
        _check_span(table, time, model)
    columns = {name: numbers[column][rows] for name, column in wanted.items()}
    return Observations(time, columns, (*table.notes, *notes))


def _time_column(table: Table, name: str | None, model: Model | None) -> int:
    if name is not None:
        return _without_dates(table, _column(table, name, "time"))
    likely = _likely_times(table.names)
    first = next(column for column, heading in enumerate(table.names) if heading)
    if len(likely) > 1 or (not likely and model and _variable_for(table.names[first], model)):
        raise table.error(f"name the column of times in params.time: {listed(table.names)}.")
    if not likely:
        table.notes.append(f"The first column, {table.names[first]!r}, is taken as the time.")
    return _without_dates(table, likely[0] if likely else first)


def _without_dates(table: Table, column: int) -> int:
    """Nothing says which date is the model's start, or how long its unit of time is."""
    cells = [str(cell) for cell in table.cells[column] if cell != ""]
    if cells and (not table.is_numeric(column) or all(map(PACKED_DATE.fullmatch, cells))):
        raise table.error(
            text("needs_times", name=repr(table.names[column]), first=repr(cells[0][:40]))
        )
    return table.require_numbers(column, "time")


def _likely_times(headings: list[str]) -> list[int]:
    words = [UNIT.sub("", heading[:200]).casefold() for heading in headings]
    plain = [
        column for column, word in enumerate(words) if word == "time" or headings[column] == "t"
    ]
    units, dates = (
        [column for column, word in enumerate(words) if pattern.fullmatch(word)]
        for pattern in (TIME_UNITS, DATE_HEADING)
    )
    return plain or units or dates


def _column(table: Table, heading: str, key: str) -> int:
    if heading not in table.names:
        raise Rejected(f"params.{key}: no column is {heading!r}. There are: {listed(table.names)}.")
    return table.names.index(heading)


def _wanted(
    table: Table, clock: int, settings: Settings, model: Model | None
) -> tuple[dict[str, int], list[str]]:
    """Return the column for each variable, and a note on each of the others."""
    pairs, notes = [], []
    for heading, name in (settings.columns or {}).items():
        name = recorded(model, str(name), "columns") if model else str(name)
        column = _column(table, str(heading), "columns")
        pairs.append((name, table.require_numbers(column, "columns")))
    taken = {clock, *(column for _, column in pairs)}
    for column, heading in enumerate(table.names):
        if column in taken or not heading:
            continue
        name = _variable_for(heading, model) if model else heading
        if name is None or not table.is_numeric(column):
            why = "holds no numbers" if name else "names no variable of the model"
            notes.append(f"Column {heading!r} {why}, and is left out.")
        else:
            pairs.append((name, column))
    if not pairs:
        known = f" The model has: {listed(v.label for v in model.recorded)}." if model else ""
        raise table.error(
            f"there is nothing to fit. {' '.join(notes)}{known} Pair them as in "
            "'params.columns={COLUMN: VARIABLE}'."
        )
    names = [name for name, _ in pairs]
    if twice := [name for name in names if names.count(name) > 1]:
        raise table.error(f"two columns are both {twice[0]}. Rename or remove one.")
    return dict(pairs), notes


def _variable_for(heading: str, model: Model) -> str | None:
    # A record that Atoll wrote has an apostrophe before a name that looks like a formula.
    spellings = (heading, UNIT.sub("", heading[:200]), heading.removeprefix("'"))
    variable = next(filter(None, (find(model, spelling) for spelling in spellings)), None)
    return variable.name if variable and variable.is_recorded else None


def _check_span(table: Table, time: Array, model: Model) -> None:
    clock = model.settings
    if time[0] < clock.start - clock.dt / 2 or time[-1] > clock.stop + clock.dt / 2:
        raise table.error(
            f"its times go from {time[0]:g} to {time[-1]:g}, but the model runs only from "
            f"{clock.start:g} to {clock.stop:g}. Change the one to cover the other."
        )
