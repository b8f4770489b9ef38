"""A model's record as a table and as a picture."""

import csv
import io
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from atoll.tasks.runtime.fonts import can_draw

from .facts import foremost
from .language import Model, Record, Variable, simulate
from .study import Study, faults_rejected
from .words import titled

if TYPE_CHECKING:
    from .. import plots
else:
    import plots

__all__ = ["legible", "pictures", "plots", "shown_variables"]

MOST_PANELS = 12
MOST_CELLS = 2_000_000
"""Of a CSV file. Two such files fit in the evaluator's reply."""
FORMULA_MARKS = ("=", "+", "-", "@")


def pictures(study: Study, model: Model, rivals: Sequence[Model] = ()) -> dict[str, str | bytes]:
    """Every run here has seed 0, so that the lines differ by the models alone."""
    is_changed = bool(study.changes(model))
    with faults_rejected():
        after, *others = map(simulate, [model, *rivals])
        before = simulate(study.start) if is_changed else None
    panels = []
    for variable in shown_variables(study):
        if (name := variable.name) in after.columns:
            seen, held_out = study.aim.points(name)
            panels.append(
                plots.Panel(
                    title=legible(variable, titled(variable, study.aim.context.initial)),
                    after=after.columns[name],
                    before=before.columns[name] if before else None,
                    rivals=[run.columns[name] for run in others if name in run.columns],
                    seen=seen,
                    held_out=held_out,
                )
            )
    files: dict[str, str | bytes] = {
        "record.csv": as_csv(model, after),
        "trajectories.png": plots.trajectories(after.time, panels),
    }
    return files | ({"record_before.csv": as_csv(study.start, before)} if before else {})


def shown_variables(study: Study) -> list[Variable]:
    """A record's own; otherwise those of the aim and the stocks, filled up to rows of three."""
    named = study.aim.named
    stocks = [variable.name for variable in study.start.recorded if variable.kind == "stock"]
    count = len(named) if study.aim.settings.record else 3 * math.ceil(len({*named, *stocks}) / 3)
    return foremost(study.start, named, min(count or 3, MOST_PANELS))


def as_csv(model: Model, record: Record) -> str:
    sheet = io.StringIO()
    writer = csv.writer(sheet)
    writer.writerow(["time", *(_inert(variable.label) for variable in model.recorded)])
    count = len(record.time)
    rows = [*range(0, count - 1, math.ceil(count * (1 + len(record.columns)) / MOST_CELLS)), -1]
    table = np.column_stack([record.time, *record.columns.values()])
    writer.writerows(table[row].tolist() for row in rows)
    return sheet.getvalue()


def legible(variable: Variable, title: str) -> str:
    """The title, or the next best name where the font would draw it as boxes."""
    names = (title, variable.label, variable.name)
    return next(filter(can_draw, names), f"the variable on line {variable.line}")


def _inert(label: str) -> str:
    """A spreadsheet would take these for formulas."""
    return f"'{label}" if label.lstrip().startswith(FORMULA_MARKS) else label
