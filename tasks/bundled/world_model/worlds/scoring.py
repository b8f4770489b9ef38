"""One evaluation: feedback from the public episodes, and a score from held-out ones."""

from typing import Any

from atoll import Candidate, CandidateError

from .asking import drift, predict_hidden, predict_public
from .dataset import Dataset
from .feedback import feedback
from .metric import Judge, paper_accuracy
from .transitions import Transitions


def score(candidate: Candidate, split: str) -> dict[str, Any]:
    dataset = Dataset.load()
    judge, public = Judge(dataset.rows, dataset.tolerance), dataset.public
    predicted = predict_public(candidate, public)
    advice = feedback(public, predicted, judge.mark(public, predicted), dataset.labels)
    accuracy, others = measure(candidate, dataset, split, judge)
    drifts = drift_or_nothing(candidate, dataset.rows[dataset.scored_on(split)], judge)
    others["drift"] = drifts[-1] if drifts else None
    # Every digit is room for a program to spell out the held-out states that it was given.
    rounded = {name: value and float(f"{value:.3g}") for name, value in others.items()}
    return {"accuracy": accuracy, **rounded, "feedback": advice}


def measure(
    candidate: Candidate, dataset: Dataset, split: str, judge: Judge
) -> tuple[float, dict[str, float | None]]:
    """The accuracy, and the figures that go beside it."""
    chosen = dataset.scored_on(split)
    rows, is_new = dataset.rows[chosen], dataset.is_new[chosen]
    predicted = predict_hidden(candidate, rows)
    return judge.accuracy(rows, predicted, is_new), {
        "do_nothing": judge.accuracy(rows, judge.doing_nothing(rows), is_new),
        "paper_accuracy": paper_accuracy(rows, predicted),
        **judge.errors(rows, predicted),
    }


def drift_or_nothing(candidate: Candidate, rows: Transitions, judge: Judge) -> list[float | None]:
    """A rough model can reach states that it cannot handle, and keeps its score."""
    try:
        return drift(candidate, rows, judge.states)
    except CandidateError:
        return []
