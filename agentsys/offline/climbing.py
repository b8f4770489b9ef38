"""Where to look next, from parabolas and quadratics through the fitness seen so far."""

from random import Random

import numpy as np

from atoll.agentsys.offline.genome import Vector


def next_on_line(line: dict[float, float], *, thorough: bool) -> float | None:
    """Go further out until the top is bracketed, then to its vertex. None means done.

    `line` holds the fitness at each position, where the search began at 0.
    """
    positions = sorted(line)
    heights = [line[position] for position in positions]
    if not 2 <= len(line) <= 8:
        return None
    if max(heights) == min(heights):
        return -6.0 if thorough and len(line) < 4 else None
    top = heights.index(max(heights))
    if top == 0:
        return _beyond(positions, heights, thorough)
    if top == len(line) - 1:
        return _beyond(positions[::-1], heights[::-1], thorough)
    if len(line) > 3 or not (thorough or positions[top]):
        return None
    return _vertex(positions, heights)


def _beyond(positions: list[float], heights: list[float], thorough: bool) -> float | None:
    """Step past the first position, which is the highest."""
    end, reach = positions[0], positions[0] - positions[1]
    if len(positions) == 2:
        return end + reach * (0.3 if heights[1] == -np.inf else 1.5 if end else 1)
    vertex = _vertex(positions[:3], heights[:3])
    if vertex is None:
        return end + reach * (4 if thorough else 2)
    ahead = (vertex - end) / reach
    return end + reach * min(ahead, 1000 if thorough else 4) if abs(ahead) > 0.05 else None


def _vertex(positions: list[float], heights: list[float]) -> float | None:
    """Return the top of the parabola through three points, if it has one."""
    (a, b, c), (fa, fb, fc) = positions, heights
    slope = (fb - fa) / (b - a)
    bend = ((fc - fb) / (c - b) - slope) / (c - a)
    return (a + b) / 2 - slope / (2 * bend) if -np.inf < bend < 0 else None


def newton_step(offsets: Vector, fitness: Vector, rng: Random) -> Vector | None:
    """Fit a quadratic to trials at `offsets`, and step towards its top if that looks worthwhile."""
    drop = fitness.max() - fitness
    unit = np.median(drop)
    # Trials far below the best say little of the shape near it.
    trust = 1 / (rng.choice((0.03, 0.3)) + drop / unit)
    scale = np.sqrt(trust**2 @ offsets**2 / (trust @ trust))
    x, count = offsets / scale, offsets.shape[1]
    rows, columns = np.triu_indices(count)
    terms = np.column_stack([x, x[:, rows] * x[:, columns], np.ones(len(x))]) * trust[:, None]
    wanted = drop / unit * trust
    if not (np.isfinite(terms).all() and np.isfinite(wanted).all()):
        return None
    fitted, _, rank, _ = np.linalg.lstsq(terms, wanted, rcond=1e-9)
    if rank < len(fitted) and rng.random() < 0.7:
        return None
    gradient, hessian = fitted[:count], np.zeros((count, count))
    hessian[rows, columns] = fitted[count:-1]
    curvatures, axes = np.linalg.eigh(hessian + hessian.T)
    move = -axes @ (axes.T @ gradient / (np.abs(curvatures) + 1e-12))
    if -move @ gradient * unit < 1e-3 * abs(fitness.max()) and rng.random() < 0.9:
        return None
    step: Vector = move * scale * min(1, 10 ** rng.uniform(0.3, 2.5) / np.linalg.norm(move))
    return step
