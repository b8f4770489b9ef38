"""One evaluation."""

import json
from typing import Any

import numpy as np

from atoll import Candidate, Context, Rejected

from .constants import fit_constants
from .dataset import Dataset
from .expression import PARAM, Array, Node, checked, indices, size
from .fitting import Fit
from .printing import as_text

FITTED = "fitted.json"
TOLERANCES = (0.01, 0.001)


def score(candidate: Candidate, split: str, context: Context) -> dict[str, Any]:
    dataset = Dataset.load()
    train = dataset.rows("search")
    equation = _traced(candidate, dataset, context)
    fitted = fit_constants(equation, train)
    feedback = _describe(equation, fitted, dataset)
    if split != "search":
        from .pruning import prune  # a search never needs it

        fitted = prune(fitted, train)
        feedback += f"\nPruned: {as_text(fitted.equation, fitted.params, dataset.inputs)}"
    metrics = measure(fitted, dataset.rows(split), train)
    if not np.isfinite(metrics["nmse"]):
        raise Rejected(f"The equation is not finite on every row of the {split} split.")
    notes = dataset.notes if candidate.source == context.initial else []
    return {
        **metrics,
        "size": size(fitted.equation),
        **({} if split == "search" else {"written_size": size(equation)}),
        "feedback": "\n".join([feedback, *notes]),
        "artifacts": {FITTED: json.dumps([fitted.equation, fitted.params.tolist()])},
    }


def _traced(candidate: Candidate, dataset: Dataset, context: Context) -> Node:
    counts = len(dataset.inputs), context.params["max_constants"]
    with candidate.public():
        traced = candidate.call("traced_equation", *counts)
    equation = checked(traced, *counts, context.params["max_size"])
    train = dataset.rows("search")
    if len(indices(equation, PARAM)) >= train.shape[1]:
        raise Rejected(f"With {train.shape[1]} training rows, use fewer constants than that.")
    return equation


def measure(fitted: Fit, rows: Array, train: Array) -> dict[str, float]:
    """An accuracy is the share of rows with a non-zero target whose relative error is smaller."""
    with np.errstate(all="ignore"):
        residuals, counted = fitted.residuals(rows), rows[0] != 0
        mse = float(np.mean(residuals**2))
        relative = np.abs(residuals[counted] / rows[0][counted])
        accuracies = {
            f"accuracy_{tolerance}": float(np.sum(relative < tolerance) / np.sum(counted))
            for tolerance in TOLERANCES
        }
    variance = rows[0].var() if np.ptp(rows[0]) else train[0].var()
    return {"nmse": mse / float(variance), "mse": mse, **accuracies}


def _describe(written: Node, fitted: Fit, dataset: Dataset) -> str:
    formula = as_text(fitted.equation, fitted.params, dataset.inputs)
    used = indices(written, PARAM)
    constants = ", ".join(f"params[{index}] = {fitted.params[index]:.10g}" for index in used)
    return f"{dataset.target} = {formula}\n{constants}".strip()
