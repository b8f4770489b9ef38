"""Checks a packing of circles in the unit square, and adds up its radii."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from picture import draw  # type: ignore[import-not-found]

from atoll import Candidate, Rejected

Array: TypeAlias = NDArray[np.float64]

CIRCLES = 26
ROUNDING = 1e-9


def evaluate(candidate: Candidate, split: str) -> dict[str, Any]:
    centers, radii = _numbers(candidate.call("pack"))
    radii = _without_overlap(centers, radii)
    return {
        "sum_radii": radii.sum(),
        "radius_gini": _gini(radii),
        "artifacts": {"packing.svg": draw(centers.tolist(), radii.tolist())},
    }


def report(candidate: Candidate) -> dict[str, str]:
    return dict(evaluate(candidate, "search")["artifacts"])


def _numbers(packing: Any) -> tuple[Array, Array]:
    if not isinstance(packing, list | tuple) or len(packing) != 2:
        raise Rejected("`pack` must return a pair: (centers, radii).")
    centers = _finite_array("centers", packing[0], (CIRCLES, 2))
    radii = _finite_array("radii", packing[1], (CIRCLES,))
    if radii.min() < 0:
        raise Rejected(f"Circle {radii.argmin()} has a negative radius, {radii.min():.3g}.")
    return centers, radii


def _finite_array(name: str, value: Any, shape: tuple[int, ...]) -> Array:
    try:
        array = np.asarray(value)
    except ValueError:
        raise Rejected(
            f"`{name}` must have shape {shape}, but its rows differ in length."
        ) from None
    if array.shape != shape:
        raise Rejected(f"`{name}` must have shape {shape}, not {array.shape}.")
    if array.dtype.kind not in "iuf" or not np.isfinite(array).all():
        raise Rejected(f"`{name}` must hold finite real numbers only.")
    return array.astype(np.float64)


def _without_overlap(centers: Array, radii: Array) -> Array:
    """Shrink each circle by its worst overlap, so that using the allowance never gains."""
    outside = radii - np.minimum(centers, 1 - centers).min(axis=1)
    if not outside.max() <= ROUNDING:
        raise Rejected(f"Circle {outside.argmax()} leaves the square by {outside.max():.3g}.")
    distances = np.linalg.norm(centers[:, None] - centers, axis=2)
    overlaps = radii[:, None] + radii - distances
    np.fill_diagonal(overlaps, 0)
    if overlaps.max() > ROUNDING:
        first, second = divmod(overlaps.argmax(), CIRCLES)
        raise Rejected(f"Circles {first} and {second} overlap by {overlaps.max():.3g}.")
    shrunk: Array = radii - np.maximum(outside, overlaps.max(axis=1))
    return shrunk.clip(min=0)


def _gini(radii: Array) -> float:
    weights = 2 * np.arange(1, CIRCLES + 1) - CIRCLES - 1
    return float(weights @ np.sort(radii) / (CIRCLES * radii.sum())) if radii.any() else 0.0
