"""A task's report as one picture: the curves above, the final scores below."""

import warnings
from pathlib import Path
from textwrap import fill
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from atoll.agentsys.compare.caveats import OFFLINE_CAVEAT
from atoll.agentsys.compare.curves import Axis
from atoll.agentsys.compare.files import file_name
from atoll.agentsys.compare.report import TaskReport, scored

_STYLE = {
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": 11,
    "axes.titlelocation": "left",
    "axes.formatter.useoffset": False,
    "grid.color": "0.92",
}
# Okabe and Ito's colours, which stay apart for colour-blind readers.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333")
_DASHES = ("-", "--", "-.", ":")
_AXES: dict[Axis, str] = {"commits": "commits", "usd": "US dollars"}
_LARGEST = 1e300
"""Matplotlib overflows in laying out an axis that goes further."""


def write_plot(task: TaskReport, folder: Path) -> Path:
    path = folder / f"{file_name(task.task)}.png"
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing|constrained_layout not applied")
        _figure(task).savefig(path, dpi=150)
    return path


def _figure(task: TaskReport) -> Figure:
    lower = min(1.3 + 0.4 * len(task.variants), 12)
    figure = Figure(figsize=(10, 4.6 + lower), layout="constrained")
    direction = "lower" if task.goal == "minimize" else "higher"
    figure.suptitle(_short(f"{task.task}: {task.metric}, {direction} is better", 90), weight="bold")
    rows = figure.add_gridspec(2, height_ratios=(4.2, lower))
    above, below = figure.add_subfigure(rows[0]), figure.add_subfigure(rows[1])
    shown = [axis for axis in _AXES if task.paid or axis != "usd"]
    panels = above.subplots(1, len(shown), sharey=True, squeeze=False)[0]
    for panel, axis in zip(panels, shown, strict=True):
        _draw_curves(panel, task, axis)
    panels[0].set_ylabel(_short(task.metric))
    lines = [Line2D([], [], color=_colour(n), ls=_dash(n), lw=2) for n in range(len(task.variants))]
    names = [f"{_short(variant.name)} (n = {len(variant.runs)})" for variant in task.variants]
    corner: Any = "upper right" if task.goal == "minimize" else "lower right"
    panels[-1].legend(lines, names, loc=corner, frameon=False, fontsize=9)
    splits = task.splits[:6]
    panels = below.subplots(1, len(splits), sharey=True, squeeze=False)[0]
    for panel, split in zip(panels, splits, strict=True):
        _draw_finals(panel, task, split)
    panels[0].set_yticks(range(len(lines)), [fill(_short(v.name), 26) for v in task.variants])
    panels[0].set_ylim(len(lines) - 0.4, -0.6)
    caption = "Dots are runs; a diamond is their mean, with its bootstrap 95% interval."
    offline = any(variant.offline for variant in task.variants)
    below.supxlabel(f"{caption}\n{OFFLINE_CAVEAT}" if offline else caption, size=9, color="0.3")
    return figure


def _draw_curves(panel: Axes, task: TaskReport, axis: Axis) -> None:
    curves = {n: one.curves[axis] for n, one in enumerate(task.variants) if one.curves[axis]}
    end = max((curve[-1][0] for curve in curves.values()), default=0)
    for number, curve in curves.items():
        budgets, scores = np.clip(curve, -_LARGEST, _LARGEST).T
        colour = _colour(number)
        panel.step(budgets, scores, where="post", color=colour, ls=_dash(number), lw=2)
        panel.plot(budgets[-1], scores[-1], "o", color=colour, ms=5)
        panel.plot([budgets[-1], end], [scores[-1]] * 2, color=colour, lw=1, alpha=0.4)
    panel.set(title=f"Mean best so far on search, by {_AXES[axis]}", xlabel=_AXES[axis])
    panel.xaxis.set_major_locator(MaxNLocator(6, integer=axis == "commits", steps=[1, 2, 5, 10]))


def _draw_finals(panel: Axes, task: TaskReport, split: str) -> None:
    for row, variant in enumerate(task.variants):
        scores = np.clip(scored(variant.runs, split), -_LARGEST, _LARGEST)
        quality, colour = variant.splits[split], _colour(row)
        spread = np.linspace(-0.32, -0.1, len(scores))
        panel.plot(scores, row + spread, "o", color=colour, ms=4, alpha=0.5, mew=0)
        if quality.interval:
            ends = np.clip(quality.interval, -_LARGEST, _LARGEST)
            panel.plot(ends, [row + 0.12] * 2, color=colour, lw=2)
        if quality.mean is not None:
            panel.plot(np.clip(quality.mean, -_LARGEST, _LARGEST), row + 0.12, "D", color=colour)
        if quality.failed:
            place = panel.get_yaxis_transform()
            panel.text(0.01, row + 0.45, f"{quality.failed} failed", transform=place, size=8)
    panel.set_title(f"Winners on {_short(split, 20)}")
    panel.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    panel.yaxis.grid(visible=False)
    panel.tick_params(axis="y", length=0)


def _colour(number: int) -> str:
    return _COLOURS[number % len(_COLOURS)]


def _dash(number: int) -> str:
    return _DASHES[number % len(_DASHES)]


def _short(text: str, width: int = 50) -> str:
    line = "".join(character if character.isprintable() else "?" for character in text)
    return line if len(line) <= width else f"{line[: width - 3]}..."
