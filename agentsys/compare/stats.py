"""Intervals and tests. The same scores, in any order, always give the same numbers."""

from collections.abc import Callable, Sequence
from itertools import combinations
from math import comb, inf, isfinite, sqrt
from typing import Any, TypeAlias, TypeVar

import numpy as np
from scipy import stats

ALPHA = 0.05
RESAMPLES = 9_999
MOST_FOR_EXACT = 100
"""With more runs the normal approximation is as good, and the exact count is slow."""
MOST_FOR_ALL_PAIRS = 5

Interval: TypeAlias = tuple[float, float]
Side = TypeVar("Side")


def pairs(sides: Sequence[Side]) -> list[tuple[Side, Side]]:
    """Those to test: all of them or, among many, the first against each other."""
    if len(sides) > MOST_FOR_ALL_PAIRS:
        return [(sides[0], other) for other in sides[1:]]
    return list(combinations(sides, 2))


def share_interval(share: float, trials: int) -> Interval:
    """Wilson's, which keeps its width at 0 and at 1."""
    pull = float(stats.norm.isf(ALPHA / 2)) ** 2 / trials
    margin = sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = ((share + pull / 2 + side * margin) / (1 + pull) for side in (-1, 1))
    return max(low, 0.0), min(high, 1.0)


def sign_test(wins: int, losses: int) -> float:
    """A two-sided p."""
    return float(stats.binomtest(wins, wins + losses).pvalue) if wins or losses else 1.0


def mean_interval(scores: Sequence[float]) -> Interval | None:
    return _bootstrap([scores], np.mean)


def difference_interval(ours: Sequence[float], theirs: Sequence[float]) -> Interval | None:
    return _bootstrap([ours, theirs], lambda a, b, axis: a.mean(axis) - b.mean(axis))


def too_few(n: int, m: int) -> bool:
    """Whether even a clean sweep of `n` runs over `m` would miss significance."""
    return 2 / comb(n + m, n) >= ALPHA


def mann_whitney(
    ours: Sequence[float | None], theirs: Sequence[float | None]
) -> tuple[float, float]:
    """Return U, the pairs in which ours is higher, and a two-sided p. None is below any number."""
    a, b = (sorted(-inf if x is None else x for x in sample) for sample in (ours, theirs))
    distinct, size = len({*a, *b}), len(a) + len(b)
    if distinct == 1:
        return len(a) * len(b) / 2, 1.0
    method: Any = "exact"
    if size > MOST_FOR_EXACT:
        method = "asymptotic"
    elif distinct < size and min(len(a), len(b)) > 1:
        # The exact method knows nothing of ties, and SciPy's default for them needs many runs.
        method = stats.PermutationMethod(RESAMPLES, rng=np.random.default_rng(0))
    result = stats.mannwhitneyu(a, b, alternative="two-sided", method=method)
    return float(result.statistic), float(result.pvalue)


def _bootstrap(samples: list[Sequence[float]], statistic: Callable[..., Any]) -> Interval | None:
    if min(map(len, samples)) < 2:
        return None
    # Dividing by a power of two is exact, and keeps sums of huge scores finite.
    largest = max(abs(score) for sample in samples for score in sample)
    scale = 2.0**64 if largest > 1e100 else 1.0
    with np.errstate(over="ignore"):
        # Percentiles, because the default method has no answer when all scores are equal.
        ends = stats.bootstrap(
            [np.sort(sample) / scale for sample in samples],
            statistic,
            n_resamples=RESAMPLES,
            batch=1000,
            method="percentile",
            rng=np.random.default_rng(0),
        ).confidence_interval
    low, high = float(ends.low) * scale, float(ends.high) * scale
    return (low, high) if isfinite(low) and isfinite(high) else None
