"""How far runs lie from observations."""

from collections.abc import Mapping, Sequence

import numpy as np
from dtaidistance import dtw  # type: ignore[import-untyped]

from .facts import Array
from .language import Record
from .observations import Observations

WIDEST_WARP = 250
WARP_SHARE = 0.071
"""The paper's Sakoe-Chiba band is 250 of 3,500 rows."""


def distances(
    runs: Sequence[Record], observed: Observations, scales: Mapping[str, float]
) -> dict[str, float]:
    """Each a mean over the runs and the columns, with a column divided by its scale."""
    found = []
    for name, scale in scales.items():
        time, values = observed.of_column(name)
        for run in runs if len(time) else ():
            simulated = np.interp(time, run.time, run.columns[name])
            found.append(_between(simulated / scale, values / scale))
    return dict(zip(("l1", "dtw", "wasserstein"), np.mean(found, axis=0).tolist(), strict=True))


def _between(simulated: Array, observed: Array) -> tuple[float, float, float]:
    window = min(WIDEST_WARP, 1 + int(WARP_SHARE * len(observed)))
    return (
        float(np.abs(simulated - observed).mean()),
        # Pruning returns infinity where rounding puts the best path above its own bound.
        dtw.distance_fast(simulated, observed, window=window, use_pruning=False),
        # L1 rewards a model for dropping its noise. This compares the spread of the values.
        float(np.abs(np.sort(simulated) - np.sort(observed)).mean()),
    )


def scales_of(training: Observations) -> dict[str, float]:
    """A single column keeps its units. Several are measured in their standard deviations."""
    columns = {name: training.of_column(name)[1] for name in training.columns}
    if len(columns) == 1:
        return dict.fromkeys(columns, 1.0)
    return {
        name: float(values.std() if np.ptp(values) else abs(values[0]) or 1)
        for name, values in columns.items()
    }


def constant_of(training: Observations) -> Record:
    """The constant with the least L1: each column's median."""
    levels = {name: np.median(training.of_column(name)[1]) for name in training.columns}
    return Record(np.zeros(1), {name: np.array([level]) for name, level in levels.items()})
