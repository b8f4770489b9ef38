"""One evaluation: feedback from the public episodes, and a score from held-out ones."""

from typing import Any, NamedTuple

from atoll import Candidate, CandidateError

from .asking import drift, predict_hidden, predict_public
from .dataset import Dataset
from .feedback import feedback
from .metric import Judge, paper_accuracy

BEST_WITH_A_PUBLIC_MISTAKE = 0.999
"""The held-out episodes may lack a rare case, and a run stops at 1."""


class Measures(NamedTuple):
    accuracy: float
    others: dict[str, float | None]
    drifts: list[float | None]
    feedback: str


def score(candidate: Candidate, split: str) -> dict[str, Any]:
    accuracy, others, drifts, advice = measure(candidate, Dataset.load(), split)
    others["drift"] = drifts[-1] if drifts else None
    # Every digit is room for a program to spell out the held-out states that it was given.
    rounded = {name: value and float(f"{value:.3g}") for name, value in others.items()}
    return {"accuracy": accuracy, **rounded, "feedback": advice}


def measure(candidate: Candidate, dataset: Dataset, split: str) -> Measures:
    judge, public = Judge(dataset.rows, dataset.tolerance), dataset.public
    predicted = predict_public(candidate, public)
    marks = judge.mark(public, predicted)
    advice = feedback(public, predicted, marks, dataset.labels)
    ceiling = 1.0 if (marks.total == 1).all() else BEST_WITH_A_PUBLIC_MISTAKE

    rows, is_new = dataset.scored_on(split)
    predicted = predict_hidden(candidate, rows)
    others = {
        "do_nothing": judge.accuracy(rows, judge.doing_nothing(rows), is_new),
        "paper_accuracy": paper_accuracy(rows, predicted),
        **judge.errors(rows, predicted),
    }
    try:
        drifts = drift(candidate, rows, judge.states)
    except CandidateError:
        drifts = []  # A rough model can reach states that it cannot handle, and keeps its score.
    return Measures(min(judge.accuracy(rows, predicted, is_new), ceiling), others, drifts, advice)
