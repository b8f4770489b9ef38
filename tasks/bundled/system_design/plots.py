"""The task's pictures, from plain numbers."""

import io
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator
from numpy.typing import NDArray

Array = NDArray[np.float64]

AFTER, BEFORE, RIVAL, SEEN, HELD_OUT = "#0b5fa5", "#6b6b6b", "#9cc7ea", "#2b2b2b", "#e07b00"
STYLE = mpl.RcParams(
    {
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.edgecolor": "#999999",
        "axes.grid": True,
        "axes.axisbelow": True,
        "axes.titlelocation": "left",
        "axes.titlesize": 10,
        "axes.titleweight": "bold",
        "axes.xmargin": 0.01,
        "font.size": 9,
        "grid.color": "#ececec",
        "legend.frameon": False,
        "text.parse_math": False,
    }
)
DWARFED = 3
"""The starting model runs off a panel where it would stretch it by more than this."""


@dataclass(frozen=True)
class Panel:
    title: str
    after: Array
    before: Array | None
    rivals: Sequence[Array]
    seen: tuple[Array, Array] | None
    held_out: tuple[Array, Array] | None


@dataclass(frozen=True)
class Bar:
    title: str
    percent: float
    rivals: Sequence[float]


@mpl.rc_context(STYLE)
def trajectories(time: Array, panels: Sequence[Panel]) -> bytes:
    across = 2 if len(panels) == 4 else max(1, min(3, len(panels)))
    down = max(1, -(-len(panels) // across))
    figure = Figure((8 + across, 4.2 if down == 1 else 2.7 * down + 0.4), layout="constrained")
    for place, panel in enumerate(panels, start=1):
        axes = figure.add_subplot(down, across, place)
        _draw(axes, time, panel)
        if place > len(panels) - across:
            axes.set_xlabel("time")
    return _finished(figure)


def _draw(axes: Axes, time: Array, panel: Panel) -> None:
    for points, colour, label in (
        (panel.seen, SEEN, "record"),
        (panel.held_out, HELD_OUT, "record, held out"),
    ):
        if points is not None:
            size = 3.5 if len(points[0]) < 150 else 1.2
            axes.plot(*points, "o", ms=size, mew=0, alpha=0.75, color=colour, label=label, zorder=3)
    width = 1.8 if len(time) < 10_000 else 1
    for rival in panel.rivals:
        axes.plot(time, rival, color=RIVAL, lw=0.6 * width, label="near-best")
    name = "model" if panel.before is None else "after"
    axes.plot(time, panel.after, color=AFTER, lw=width, label=name, zorder=4)
    if panel.before is not None:
        low, high = axes.get_ylim()
        axes.plot(time, panel.before, "--", color=BEFORE, lw=1.3, label="before")
        axes.autoscale(axis="y")
        if panel.seen is not None and np.ptp(axes.get_ylim()) > DWARFED * (high - low):
            axes.set_ylim(low, high + (high - low) / 2)
    axes.set_title(_short(panel.title))
    axes.yaxis.set_major_locator(MaxNLocator(5))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: _tick(value)))


@mpl.rc_context(STYLE)
def changes(bars: Sequence[Bar]) -> bytes:
    figure = Figure((8, 1.3 + 0.27 * len(bars)), layout="constrained")
    axes = figure.add_subplot()
    rows = range(len(bars))
    axes.barh(rows, [bar.percent for bar in bars], height=0.62, color=AFTER, label="winner")
    for row, bar in enumerate(bars):
        if bar.rivals:
            at = [row] * len(bar.rivals)
            axes.plot(bar.rivals, at, "o", ms=5, color=RIVAL, mec="white", label="near-best")
    axes.set_yticks(rows, [_short(bar.title) for bar in bars])
    axes.set_ylim(len(bars) - 0.4, -0.6)
    axes.axvline(0, color=BEFORE, lw=0.8)
    axes.grid(False, axis="y")
    axes.use_sticky_edges = False
    axes.margins(x=0.04)
    if max(abs(bar.percent) for bar in bars) > 500:
        axes.set_xscale("symlog", linthresh=100)
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:+g}%" if value else "0"))
    axes.set_xlabel("change from the starting model; of several numbers, the largest")
    return _finished(figure)


def _tick(value: float) -> str:
    """Large values in thousands, millions and so on, as in 2.5e9."""
    if not 1e5 <= abs(value) < 1e300:
        return f"{value:.6g}"
    power = 3 * int(np.log10(abs(value)) // 3)
    return f"{value / 10.0**power:.6g}e{power}"


def _short(title: str) -> str:
    return textwrap.fill(title, 40, max_lines=2, placeholder="...")


def _finished(figure: Figure) -> bytes:
    named = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    if len(named) > 1:
        figure.legend(named.values(), named, loc="outside upper right", ncols=len(named))
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=130)
    return picture.getvalue()
