"""The files that a scientist takes away."""

import csv
import io
import json
import math
from collections.abc import Iterator, Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np

from atoll import Candidate, Context

from . import plots
from .dataset import Dataset, Variable
from .fitting import POLISH_ROWS, Fit, fit, sample
from .parsing import parse
from .printing import as_python, as_text
from .scoring import TOLERANCES, measure, score
from .selection import Entry, entries, front, judging_split
from .typesetting import as_latex
from .verdict import verdict

PASS_SHARE = 0.95


def report(candidate: Candidate, context: Context) -> dict[str, str | bytes]:
    dataset = Dataset.load()
    finalists = context.finalists or [_sole_finalist(candidate, dataset, context)]
    field = entries(finalists, dataset)
    commits = [finalist.id for finalist in finalists if finalist.files == candidate.files]
    winner = next(entry for entry in field if entry.commit in commits)
    fitted, judged_on = winner.fitted, judging_split(dataset)
    pictured = plots.legible(dataset)
    result: dict[str, Any] = {
        "formula": _formula(fitted, dataset),
        "latex": as_latex(fitted, dataset.target, dataset.inputs, _digits(fitted, dataset)),
        "size": winner.size,
        "written_size": int(winner.written_size),
        "splits": {split: _scores(fitted, dataset, split) for split in dataset.splits},
        "truth": dataset.truth,
        "verdict": _verdict(fitted, dataset),
        "variables": [variable._asdict() for variable in dataset.variables],
        "notes": [*dataset.notes, *_stand_ins(dataset, pictured)],
    }
    return {
        "summary.txt": "\n".join(_summary(result, dataset)) + "\n",
        "equation.txt": result["formula"] + "\n",
        "equation.tex": result["latex"] + "\n",
        "equation.py": _module(fitted, dataset),
        "result.json": json.dumps(result, indent=2, ensure_ascii=False, allow_nan=False) + "\n",
        "front.csv": _front_table(winner, field, dataset),
        **plots.draw(pictured, winner, field, _formula(fitted, pictured), judged_on),
    }


def _sole_finalist(candidate: Candidate, dataset: Dataset, context: Context) -> Any:
    result = score(candidate, judging_split(dataset), context)
    artifacts = result["artifacts"]
    return SimpleNamespace(id=0, files=candidate.files, metrics=result, artifacts=artifacts)


def _formula(fitted: Fit, dataset: Dataset) -> str:
    text = as_text(fitted.equation, fitted.params, dataset.inputs, _digits(fitted, dataset))
    return f"{dataset.target} = {text}"


def _digits(fitted: Fit, dataset: Dataset) -> int:
    """Six, or as many more as it takes for the text to fit as the equation does."""
    rows = sample(dataset.rows("search"), POLISH_ROWS)
    allowed = 1.01 * fitted.mse(rows) + 1e-10 * rows[0].var()
    for digits in range(6, 18):
        text = as_text(fitted.equation, fitted.params, dataset.inputs, digits)
        if Fit(parse(text, dataset.inputs), np.zeros(0)).mse(rows) <= allowed:
            break
    return digits


def _scores(fitted: Fit, dataset: Dataset, split: str) -> dict[str, float | None]:
    rows = dataset.rows(split)
    metrics = measure(fitted, rows, dataset.rows("search"))
    finite = {name: value if math.isfinite(value) else None for name, value in metrics.items()}
    passes = {f"passes_{t}": metrics[f"accuracy_{t}"] >= PASS_SHARE for t in TOLERANCES}
    is_finite = finite["nmse"] is not None
    return {
        "rows": rows.shape[1],
        **finite,
        **{name: is_finite and p for name, p in passes.items()},
    }


def _verdict(fitted: Fit, dataset: Dataset) -> str | None:
    if dataset.truth is None:
        return None
    truth = fit(parse(dataset.truth, dataset.inputs), dataset.rows("search"))
    rows = sample(np.hstack([dataset.rows(split) for split in dataset.splits]), 10 * POLISH_ROWS)
    with np.errstate(all="ignore"):
        return verdict(fitted, truth, rows)


def _summary(result: Mapping[str, Any], dataset: Dataset) -> Iterator[str]:
    yield f"{result['formula']}\n"
    for variable in dataset.variables:
        if variable.label != variable.name or variable.description:
            yield f"  {variable.name}: {', '.join(filter(None, _legend(variable)))}"
    pruned = f", pruned from {result['written_size']}" * (result["written_size"] > result["size"])
    yield f"Size {result['size']}{pruned}. Constants are fitted to the training rows."
    within = "".join(f"{f'within {tolerance:.1%}':>13}" for tolerance in TOLERANCES)
    yield f"\n{'':<14}{'rows':>9}{'NMSE':>12}{within}"
    for split, scores in result["splits"].items():
        nmse = "not finite" if scores["nmse"] is None else f"{scores['nmse']:.3g}"
        shares = "".join(f"{scores[f'accuracy_{t}'] or 0:>13.1%}" for t in TOLERANCES)
        yield f"{plots.SPLITS[split][0]:<14}{scores['rows']:>9,}{nmse:>12}{shares}"
    if result["verdict"]:
        yield f"\nAgainst the true equation, {result['truth']}: {result['verdict']}."
    if result["notes"]:
        yield "\n".join(["", *result["notes"]])


def _stand_ins(dataset: Dataset, pictured: Dataset) -> list[str]:
    pairs = zip(dataset.variables, pictured.variables, strict=True)
    key = ", ".join(f"{new.name} is {old.name}" for old, new in pairs if new.name != old.name)
    return [f"The pictures' font lacks some letters, so there {key}."] if key else []


def _legend(variable: Variable) -> tuple[str, str]:
    return variable.label if variable.label != variable.name else "", variable.description


def _module(fitted: Fit, dataset: Dataset) -> str:
    # As a quoted string in a comment, a name can hold nothing that Python would run.
    legend = [
        f"# {v.name}: {', '.join(filter(None, _legend(v)))!r}\n"
        for v in dataset.variables
        if any(_legend(v))
    ]
    names = ", ".join(dataset.inputs)
    arrays = "".join(f"    {name} = np.asarray({name}, dtype=float)\n" for name in dataset.inputs)
    formula = as_python(fitted.equation, fitted.params, dataset.inputs)
    return (
        f"import numpy as np\n\n\n{''.join(legend)}def equation({names}):\n"
        f'    """Predict {dataset.target}."""\n{arrays}    return {formula}\n'
    )


def _front_table(winner: Entry, field: list[Entry], dataset: Dataset) -> str:
    members = {entry.size: entry for entry in [*front(field), winner]}
    table = io.StringIO()
    writer = csv.writer(table, lineterminator="\n")
    writer.writerow(["size", f"{judging_split(dataset)}_nmse", "commit", "chosen", "formula"])
    for _, entry in sorted(members.items()):
        # A formula starts with the target's name, so no spreadsheet takes it for one of its own.
        formula = _formula(entry.fitted, dataset)
        writer.writerow([entry.size, f"{entry.nmse:.6g}", entry.commit, entry is winner, formula])
    return table.getvalue()
