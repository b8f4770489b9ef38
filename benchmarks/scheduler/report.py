"""The benchmark's table, and the verdict on each target."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata, ttest_rel

from benchmarks.scheduler.landscapes import FAMILIES

COMMITS = 90
ALPHA = 0.05


@dataclass(frozen=True)
class Runs:
    """One policy on one family. Rows of the same number share a setting and a seed."""

    curves: NDArray[np.float64]
    cost: float
    time: float

    @property
    def final(self) -> NDArray[np.float64]:
        return self.curves[:, -1]


Results = Mapping[str, Mapping[str, Runs]]
Verdict = tuple[bool, str]


def mean_ranks(results: Results) -> dict[str, float]:
    """Each policy's rank by mean final quality, averaged over the families."""
    means = np.array([[runs.final.mean() for runs in row.values()] for row in results.values()])
    return dict(zip(results, rankdata(-means, axis=0).mean(axis=1), strict=True))


def quality_table(results: Results) -> str:
    ranks = mean_ranks(results)
    header = ["policy", *FAMILIES, "mean rank", "cost", "time"]
    rows = [header, ["---"] * len(header)]
    for name in sorted(results, key=ranks.__getitem__):
        families = results[name].values()
        qualities = [f"{runs.final.mean():.3f}" for runs in families]
        cost, time = np.mean([(runs.cost, runs.time) for runs in families], axis=0)
        rows.append([name, *qualities, f"{ranks[name]:.2f}", f"{cost:.0f}", f"{time:.0f}"])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def targets(results: Results) -> Iterator[Verdict]:
    tree, robin = results["tree"], results["round-robin"]
    for family in ("uneven", "stalls"):
        (reached,) = np.nonzero(tree[family].curves.mean(axis=0) >= robin[family].final.mean())
        commits = int(reached[0]) + 1 if reached.size else None
        yield (
            commits is not None and commits <= 45,
            f"{family}: matches round-robin's 90 commits in 45 or fewer ({commits or 'never'})",
        )
        sign, figures = _compare(tree[family], results["UCB bandit"][family])
        yield sign > 0, f"{family}: significantly better than the UCB bandit ({figures})"
    for family in FAMILIES:
        sign, figures = _compare(tree[family], robin[family])
        yield sign >= 0, f"{family}: not significantly worse than round-robin ({figures})"
    ranks = mean_ranks(results)
    own, runner_up = ranks.pop("tree"), min(ranks.values())
    yield own < runner_up, f"first by mean rank ({own:.2f}; the best other {runner_up:.2f})"


def speed_target(times: Mapping[str, list[float]]) -> Verdict:
    slowest = max(float(np.percentile(seconds, 99)) for seconds in times.values())
    return slowest < 1e-3, f"a decision takes under 1 ms at 20,000 commits{speeds(times)}"


def speeds(times: Mapping[str, list[float]]) -> str:
    return "".join(
        f"\n{'':9}{case}: median {np.median(seconds) * 1e6:.0f} µs, "
        f"p99 {np.percentile(seconds, 99) * 1e6:.0f} µs"
        for case, seconds in times.items()
    )


def _compare(ours: Runs, theirs: Runs) -> tuple[int, str]:
    """A paired two-sided t-test: the sign of a significant difference, else 0, and its figures."""
    test = ttest_rel(ours.final, theirs.final)
    low, high = test.confidence_interval(1 - ALPHA)
    lead = (ours.final - theirs.final).mean()
    sign = int(np.sign(lead)) if test.pvalue < ALPHA else 0
    return sign, f"{lead:+.3f}, 95% interval {low:+.3f} to {high:+.3f}, p = {test.pvalue:.2g}"
