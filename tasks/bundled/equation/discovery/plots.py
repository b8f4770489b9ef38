"""The pictures of a result."""

import io
import math
import textwrap
from collections.abc import Mapping, Sequence
from itertools import starmap
from typing import Any, TypeAlias

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from atoll.tasks.runtime.fonts import can_draw

from .dataset import Dataset, Variable
from .expression import INPUT, Array, indices, predict
from .fitting import Fit, sample
from .naming import unused
from .selection import Entry, front

BySplit: TypeAlias = dict[str, Array]

POINTS = 1500
PANELS = 8
SPLITS = {
    "search": ("training", "#9aa5b1", "o"),
    "validation": ("validation", "#009e73", "s"),
    "test": ("test", "#0072b2", "D"),
    "ood": ("out of domain", "#d55e00", "^"),
}
INK = "#1f2933"
STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # A column may be named with dollar signs.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e9ecef",
    "legend.frameon": False,
    "figure.titlesize": 11,
    "figure.constrained_layout.use": True,
    "savefig.dpi": 140,
}


def draw(
    dataset: Dataset, winner: Entry, field: Sequence[Entry], formula: str, judged_on: str
) -> dict[str, bytes]:
    shown = {split: sample(dataset.rows(split), POINTS) for split in dataset.splits}
    with matplotlib.rc_context(STYLE):
        figures = {
            "fit.png": _fit(dataset, winner.fitted, shown),
            "residuals.png": _residuals(dataset, winner.fitted, shown),
            "front.png": _front(winner, field, SPLITS[judged_on][0]),
        }
        return {name: _png(figure, formula) for name, figure in figures.items()}


def legible(dataset: Dataset) -> Dataset:
    """With stand-ins for the names that the font would draw as boxes."""

    def renamed(index: int, variable: Variable) -> Variable:
        if can_draw(variable.name + variable.label):
            return variable
        name = variable.name
        if not can_draw(name):
            name = unused(f"x{index}" if index else "y", {dataset.target, *dataset.inputs})
        return Variable(name, name, unit=variable.unit if can_draw(variable.unit) else "")

    return dataset._replace(variables=list(starmap(renamed, enumerate(dataset.variables))))


def _fit(dataset: Dataset, fitted: Fit, shown: Mapping[str, Array]) -> Any:
    """Measured against predicted, and the curve itself where it has one input."""
    used, target = indices(fitted.equation, INPUT), dataset.variables[0].label
    figure, panels = _panels(2 if len(used) == 1 else 1, (6.2, 4.8))
    everything = np.hstack(list(shown.values()))
    ends = [everything[0].min(), everything[0].max()]
    predicted, note = _predicted(fitted, shown)
    _scatter(panels[-1], predicted, _column(shown, 0))
    panels[-1].plot(ends, ends, color=INK, linewidth=0.9)
    panels[-1].set(xlabel=f"predicted {target}{note}", ylabel=f"measured {target}")
    if len(used) == 1:
        along = everything[used[0] + 1]
        grid = np.tile(np.linspace(along.min(), along.max(), 2000), (len(dataset.inputs), 1))
        _scatter(panels[0], _column(shown, used[0] + 1), _column(shown, 0))
        panels[0].set_ylim(panels[0].get_ylim())  # A pole must not flatten the data.
        panels[0].plot(grid[0], predict(fitted.equation, grid, fitted.params), color=INK, lw=1.2)
        panels[0].set(xlabel=dataset.variables[used[0] + 1].label, ylabel=target)
    return figure


def _residuals(dataset: Dataset, fitted: Fit, shown: Mapping[str, Array]) -> Any:
    """Against the prediction and each input, those in the equation first."""
    used = indices(fitted.equation, INPUT)
    inputs = sorted(range(len(dataset.inputs)), key=lambda index: index not in used)[:PANELS]
    figure, panels = _panels(1 + len(inputs), (4.8, 3.4))
    residuals = {split: fitted.residuals(rows) for split, rows in shown.items()}
    residuals, note = _pinned(residuals, residuals["search"])
    against = [
        (f"predicted {dataset.variables[0].label}", _predicted(fitted, shown)[0]),
        *((dataset.variables[index + 1].label, _column(shown, index + 1)) for index in inputs),
    ]
    for panel, (label, along) in zip(panels, against, strict=True):
        _scatter(panel, along, residuals)
        panel.axhline(0, color=INK, linewidth=0.9)
        panel.set_xlabel(label)
    figure.supylabel(f"measured - predicted{note}", fontsize="medium")
    return figure


def _front(winner: Entry, field: Sequence[Entry], split: str) -> Any:
    figure, (panel,) = _panels(1, (6.8, 4.8))

    def points(entries: Sequence[Entry]) -> tuple[list[int], list[float]]:
        useful = [entry for entry in entries if entry.nmse <= 2 * max(1, winner.nmse)]
        return [entry.size for entry in useful], [max(entry.nmse, 1e-33) for entry in useful]

    panel.scatter(*points(field), color=SPLITS["search"][1], s=18, label="finalists")
    panel.step(*points(front(field)), "o-", where="post", color=SPLITS["test"][1], label="front")
    panel.scatter(*points([winner]), s=240, marker="*", c="#d55e00", zorder=3, label="chosen")
    panel.set(xlabel="size, once pruned", ylabel=f"NMSE on the {split} rows", yscale="log")
    panel.yaxis.set_major_formatter("{x:g}")
    panel.yaxis.set_minor_formatter(matplotlib.ticker.LogFormatter())
    panel.locator_params(axis="x", integer=True, min_n_ticks=1)
    return figure


def _column(shown: Mapping[str, Array], index: int) -> BySplit:
    return {split: rows[index] for split, rows in shown.items()}


def _predicted(fitted: Fit, shown: Mapping[str, Array]) -> tuple[BySplit, str]:
    values = {split: rows[0] - fitted.residuals(rows) for split, rows in shown.items()}
    return _pinned(values, np.hstack(list(_column(shown, 0).values())))


def _pinned(values: BySplit, usual: Array) -> tuple[BySplit, str]:
    """Move wild values in to the edge, where they flatten no others, and say so for the label."""
    low, high = usual.min() - np.ptp(usual), usual.max() + np.ptp(usual)
    count = sum(int(np.sum((part < low) | (part > high))) for part in values.values())
    note = f" ({count} beyond the edge drawn at it)" if count else ""
    return {split: part.clip(low, high) for split, part in values.items()}, note


def _panels(count: int, each: tuple[float, float]) -> tuple[Any, list[Any]]:
    across = 2 if count == 4 else min(count, 3)
    down = math.ceil(count / across)
    figure = Figure(figsize=(each[0] * across, each[1] * down + 0.6))
    return figure, [figure.add_subplot(down, across, index + 1) for index in range(count)]


def _scatter(panel: Any, xs: BySplit, ys: BySplit) -> None:
    for split in xs:
        label, colour, marker = SPLITS[split]
        style = {"s": 14, "c": colour, "marker": marker, "alpha": 0.7, "linewidths": 0}
        panel.scatter(xs[split], ys[split], label=label, **style)


def _png(figure: Any, title: str) -> bytes:
    figure.suptitle(textwrap.fill(title, int(10.5 * figure.get_figwidth()), max_lines=4))
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    file = io.BytesIO()
    figure.savefig(file, format="png")
    return file.getvalue()
