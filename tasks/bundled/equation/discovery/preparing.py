"""Builds the task from the user's table: its splits, description and starting program."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from atoll import Context, Rejected

from . import oscillator
from .dataset import CSV_ROWS, Dataset, Variable
from .expression import INPUT, Array, indices
from .fitting import POLISH_ROWS, fit, sample
from .naming import variables_for
from .parsing import parse
from .settings import Settings
from .splits import split_rows
from .table import Measurements, read_table

MIN_ROWS = 5
MAX_INPUTS = 50
MAX_CELLS = 14_000_000
"""What fits in the reply of `prepare`."""
MAX_MAGNITUDE = 1e100
MAX_TRUTH_CHARS = 500


def prepare(context: Context) -> dict[str, Any]:
    settings = Settings.of(context.params)
    if settings.data is None:
        settings, table = _with_oscillator(settings), oscillator.simulate()
    else:
        table = read_table(Path(settings.data), settings)
    variables = variables_for(table.columns, settings.variables)
    _check(table)
    variables, rows, notes = _usable(variables, table.rows)
    splits, split_notes = split_rows(rows, settings)
    _check_training(splits["search"], variables[0])
    dataset = Dataset(variables, list(splits), table.notes + notes + split_notes, settings.truth)
    _check_truth(dataset, splits["search"])
    return {
        "description": "\n".join([context.description, *_describe(dataset, splits, settings)]),
        "program": _starting_program(dataset, splits["search"], settings),
        "splits": list(splits),
        **dataset.files(splits),
    }


def _with_oscillator(settings: Settings) -> Settings:
    if settings.target not in (None, "dv_dt") or settings.inputs is not None:
        raise Rejected("params.data is missing. Name the CSV, TSV or Excel file with your columns.")
    return replace(
        settings,
        about=settings.about or oscillator.ABOUT,
        variables={**oscillator.VARIABLES, **settings.variables},
        truth=settings.truth or oscillator.TRUTH,
    )


def _check(table: Measurements) -> None:
    inputs, count = len(table.columns) - 1, table.rows.shape[1]
    problem = None
    if count < MIN_ROWS:
        problem = f"too few rows: {count} are complete, and it takes at least {MIN_ROWS}."
    elif not np.ptp(table.rows[0]):
        problem = f"the target {table.columns[0]!r} is constant, so there is nothing to explain."
    elif not np.ptp(table.rows[1:], axis=1).any():
        problem = "no column but the target holds numbers that vary."
    elif inputs > MAX_INPUTS:
        problem = f"there are {inputs} inputs. Pick at most {MAX_INPUTS} with params.inputs."
    elif np.abs(table.rows).max() > MAX_MAGNITUDE or table.rows[0].std() < 1 / MAX_MAGNITUDE:
        problem = "some values are too large or too small to square. Use other units."
    if problem:
        raise Rejected(" ".join([f"params.data: {problem}", *table.notes]))


def _usable(variables: list[Variable], rows: Array) -> tuple[list[Variable], Array, list[str]]:
    varies = np.ptp(rows, axis=1) > 0
    notes = [
        f"Column {v.column!r} is constant, and is left out." for v in compress(variables, ~varies)
    ]
    rows = rows[varies]
    if rows.size > MAX_CELLS:
        kept = MAX_CELLS // len(rows)
        notes.append(f"A random {kept:,} of the {rows.shape[1]:,} rows are used.")
        rows = rows[:, np.random.default_rng(0).choice(rows.shape[1], kept, replace=False)]
    return list(compress(variables, varies)), rows, notes


def _check_training(train: Array, target: Variable) -> None:
    if train.shape[1] < MIN_ROWS or not np.ptp(train[0]):
        raise Rejected(
            f"params.data: too few rows are left to train on, or {target.column!r} is constant in "
            "them. Hold out less, with params.validation, params.test and params.ood."
        )


def _check_truth(dataset: Dataset, train: Array) -> None:
    if dataset.truth is None:
        return
    try:
        if len(dataset.truth) > MAX_TRUTH_CHARS:
            raise ValueError(f"it is longer than {MAX_TRUTH_CHARS} characters")
        truth = parse(dataset.truth, dataset.inputs)
        if not indices(truth, INPUT):
            raise ValueError("it uses none of the inputs")
        fit(truth, sample(train, POLISH_ROWS))
    except (SyntaxError, TypeError, ValueError, OverflowError, RecursionError, Rejected) as error:
        raise Rejected(
            f"params.truth: {error}\nWrite it as in 2.5*sin(k*x) + x**2, with the inputs "
            f"{', '.join(dataset.inputs)}. Any other name is a constant to fit."
        ) from None


def _describe(dataset: Dataset, splits: Mapping[str, Array], settings: Settings) -> Iterator[str]:
    train = splits["search"]
    in_csv = "them" if train.shape[1] <= CSV_ROWS else f"the first {CSV_ROWS:,}"
    yield (
        f"The size may be at most {settings.max_size}, and `params` has {settings.max_constants} "
        f"entries. There are {train.shape[1]:,} training rows, in random order. train.csv holds "
        f"{in_csv}, the target first.\n"
    )
    if settings.about:
        yield f"{settings.about}\n"
    for index, (variable, values) in enumerate(zip(dataset.variables, train, strict=True)):
        facts = [
            "an input" if index else "the target",
            f"column {variable.column!r}" if variable.column != variable.name else "",
            variable.description,
            f"in {variable.unit}" if variable.unit else "",
            f"from {values.min():.4g} to {values.max():.4g}",
        ]
        yield f"- `{variable.name}`: {'; '.join(filter(None, facts))}."


def _starting_program(dataset: Dataset, train: Array, settings: Settings) -> str:
    """A line in the inputs. Where not all fit, those that go most closely with the target."""
    room = min((settings.max_size - 1) // 4, settings.max_constants - 1, train.shape[1] - 2)
    with np.errstate(all="ignore"):
        closeness = np.nan_to_num(np.abs(np.asarray(np.corrcoef(train))[0, 1:]))
    chosen = sorted(np.argsort(-closeness, kind="stable")[:room])
    terms = [f"params[{k}] * {dataset.inputs[index]}" for k, index in enumerate(chosen)]
    return (
        f"import numpy as np\n\n\ndef equation({', '.join(dataset.inputs)}, params):\n"
        f"    return {' + '.join(terms)} + params[{len(terms)}]\n"
    )
