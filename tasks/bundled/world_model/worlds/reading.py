"""Turns a user's file into transitions, or says what is wrong with it."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from atoll import Rejected

from .archives import read_archive
from .columns import read_columns
from .model import Array
from .recording import REQUIRED, BadData, Recording
from .settings import Settings
from .transitions import MAX_NUMBERS, MAX_ROWS, MAX_WIDTH, Transitions, flat
from .words import note

NOT_READ = (".pkl", ".pickle", ".npy", ".pt", ".h5", ".hdf5", ".parquet", ".json", ".zip", ".gz")
MAX_MAGNITUDE = 1e15
"""Whole numbers beyond it would lose digits as floats."""
SHORTEST_TIME_LIMIT = 10


def read(settings: Settings) -> tuple[Transitions, Recording]:
    path = Path(str(settings.data))
    try:
        if path.suffix.lower() in NOT_READ:
            raise BadData("only npz files and tables are read. Save the arrays with numpy.savez.")
        is_archive = path.suffix.lower() == ".npz"
        recording = read_archive(path) if is_archive else read_columns(path, settings)
        return assemble(recording), recording
    except BadData as problem:
        raise Rejected(f"params.data: {path.name}: {problem}") from None


def assemble(recording: Recording) -> Transitions:
    """Check the arrays, and work out the episodes and time limits where they are not given."""
    arrays = recording.arrays
    _check_shapes(arrays)
    for name, array in arrays.items():
        _check_values(name, array)
    no_rows = np.zeros(len(arrays["states"]), bool)
    truncated = arrays.get("truncated", no_rows).ravel() != 0
    states, next_states = _widened(np.stack([arrays["states"], arrays["next_states"]]))
    rows = Transitions(
        states=states,
        actions=_widened(arrays["actions"]),
        rewards=arrays["rewards"].ravel().astype(np.float64),
        next_states=next_states,
        dones=(arrays["dones"].ravel() != 0) | truncated,
        truncated=truncated,
        episodes=np.unique(arrays.get("episodes", no_rows).ravel(), return_inverse=True)[1],
    )
    rows = rows[np.argsort(rows.episodes, kind="stable")]
    stops = rows.dones | (np.diff(rows.episodes, append=-1) != 0)
    # Where few rows join up, as with rounding or noise, a break is no sign of a new episode.
    if "episodes" not in arrays and (rows.leads_on | stops).mean() > 0.5:
        stops |= ~rows.leads_on
    rows = replace(rows, episodes=np.cumsum(stops) - stops)
    return rows if "truncated" in arrays else _with_time_limit(rows, recording.notes)


def _check_shapes(arrays: dict[str, Array]) -> None:
    if single := [name for name, array in arrays.items() if not array.ndim]:
        raise BadData(f"{single[0]} is one number, and needs a row for each transition.")
    if len({len(array) for array in arrays.values()}) > 1:
        lengths = ", ".join(f"{name} {len(array):,}" for name, array in arrays.items())
        raise BadData(f"the arrays' lengths differ: {lengths}. Each needs a row per transition.")
    shape, next_shape = arrays["states"].shape, arrays["next_states"].shape
    if shape != next_shape:
        raise BadData(f"states has shape {shape}, but next_states has {next_shape}.")
    if not 0 < shape[0] <= MAX_ROWS:
        raise BadData(f"it has {shape[0]:,} transitions, and needs from 1 to {MAX_ROWS:,}.")
    if sum(array.size for array in arrays.values()) > MAX_NUMBERS:
        raise BadData(f"it holds more than the limit of {MAX_NUMBERS:,} numbers.")
    for name, array in arrays.items():
        width = math.prod(array.shape[1:])
        if not 0 < width <= (most := MAX_WIDTH if name in REQUIRED[:3] else 1):
            allowed = f"from 1 to {most:,}" if most > 1 else "one"
            raise BadData(f"{name} has {width:,} numbers in a row, and needs {allowed}.")


def _check_values(name: str, array: Array) -> None:
    values = flat(array).astype(np.float64)
    problems = {
        "is NaN or missing": np.isnan(values),
        f"is infinite, or beyond {MAX_MAGNITUDE:g}": np.abs(values) > MAX_MAGNITUDE,
    }
    if name in ("dones", "truncated"):
        problems["is neither 0 nor 1"] = (values != 0) & (values != 1)
    for problem, is_bad in problems.items():
        if is_bad.any():
            row = is_bad.any(axis=1).argmax()
            raise BadData(f"a value of {name} {problem}, in transition {row + 1:,}.")


def _widened(array: Array) -> Array:
    return array.astype(np.float64 if array.dtype.kind == "f" else np.int64)


def _with_time_limit(rows: Transitions, notes: list[str]) -> Transitions:
    """Several episodes that are all done at the greatest length were cut there."""
    steps = rows.steps + 1
    at_limit = steps == steps.max()
    if at_limit.sum() < 2 or steps.max() < SHORTEST_TIME_LIMIT or not rows.dones[at_limit].all():
        return rows
    notes.append(note("time_limit", count=at_limit.sum(), steps=steps.max()))
    return replace(rows, truncated=at_limit)
