"""What repeated evaluations allow one to claim."""

import math
from collections.abc import Sequence
from statistics import stdev

from atoll.agentsys.engine.scorer import differ, mean

FALSE_CLAIM_RATE = 0.001


def interval(scores: Sequence[float]) -> tuple[float, float] | None:
    """The 95% interval of their mean; None where they do not vary."""
    if not differ(scores):
        return None
    margin = _student(len(scores) - 1, 0.975) * _standard_error(scores)
    low, high = mean(scores) - margin, mean(scores) + margin
    return (low, high) if math.isfinite(high - low) else None


def clearly_higher(ours: Sequence[float], theirs: Sequence[float]) -> bool:
    """Welch's one-sided test, strict enough that luck is not reported as progress."""
    gain = mean(ours) - mean(theirs)
    errors = [(_standard_error(side), len(side) - 1) for side in (ours, theirs) if differ(side)]
    if not errors:
        return gain > 0
    spread = math.hypot(*(error for error, _ in errors))
    freedom = 1 / sum((error / spread) ** 4 / degrees for error, degrees in errors)
    return gain > _student(freedom, 1 - FALSE_CLAIM_RATE) * spread


def _standard_error(scores: Sequence[float]) -> float:
    return stdev(scores) / math.sqrt(len(scores))


def _student(freedom: float, quantile: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, quantile))
