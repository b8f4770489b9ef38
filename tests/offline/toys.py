"""Small, unlike tasks. Each has a function `f` to improve, and a fitness that solves it."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from atoll.tasks.loader import load_task


@dataclass(frozen=True)
class Toy:
    start: str
    fitness: Callable
    goal: float


def curve(body, truth, low=-2, high=3, *, head="", loss=np.square, goal=1e-3, inputs="x"):
    """Fit `truth`, until the error is `goal` times that of predicting the mean."""
    xs = np.random.default_rng(0).uniform(low, high, (len(inputs), 40))
    ys = truth(*xs)
    unit = np.mean(loss(ys - ys.mean()))
    start = f"import numpy as np\n{head}\n\ndef f({', '.join(inputs)}):\n    return {body}\n"
    return Toy(start, lambda f: -np.mean(loss(f(*xs) - ys)) / unit, -goal)


def circles():
    start = load_task("circle-packing").program["program.py"].decode() + "\nf = pack\n"

    def fitness(f):
        centers, radii = map(np.array, f())
        gaps = np.linalg.norm(centers[:, None] - centers, axis=2) + 9 * np.eye(26)
        room = np.minimum(centers, 1 - centers).min(axis=1)
        fits = (gaps - radii[:, None] - radii > -1e-9).all() and (room - radii > -1e-9).all()
        return radii.sum() if fits and radii.shape == (26,) and radii.min() >= 0 else np.nan

    names = {}
    exec(start, names)
    return Toy(start, fitness, 1.05 * fitness(names["f"]))


def best_fit():
    """A hundred sequences are packed side by side, so `f` has to work element by element."""
    sequences = np.random.default_rng(864202469).integers(20, 101, (100, 120))

    def fitness(f):
        bins = np.full((100, 120), 150)
        for step, item in enumerate(sequences.T):
            items, open_bins = item[:, None], bins[:, : min(step + 1, 70)]
            scores = np.where(open_bins >= items, f(items, open_bins), -np.inf)
            bins[np.arange(100), scores.argmax(axis=1)] -= item
        return -np.count_nonzero(bins < 150) if bins.min() >= 0 else -12_000

    start = "import numpy as np\n\n\ndef f(item, bins):\n    return -(bins - item)\n"
    return Toy(start, fitness, fitness(lambda item, bins: item - bins) + 1)


def threshold(start, cut, high):
    xs = np.random.default_rng(0).uniform(0, high, 200)
    return Toy(f"def f(x):\n    return x > {start}\n", lambda f: np.mean(f(xs) == (xs > cut)), 0.99)


def integers(target):
    def fitness(f):
        return -sum(abs(range(999)[value] - aim) for value, aim in zip(f(), target, strict=True))

    return Toy(f"def f():\n    return {[1] * len(target)}\n", fitness, 0)


def tour():
    towns = np.exp(2j * np.pi * np.random.default_rng(0).permutation(10) / 10)

    def fitness(f):
        order = f()
        length = sum(abs(towns[a] - towns[b]) for a, b in pairwise([*order, order[0]]))
        return -length if sorted(order) == list(range(10)) else np.nan

    return Toy(f"def f():\n    return {list(range(10))}\n", fitness, -6.19)


def point(start, loss, goal):
    return Toy(f"def f():\n    return {start}\n", lambda f: -loss(np.array(f(), float)), -goal)


def knapsack():
    values, weights = np.random.default_rng(0).uniform(1, 50, (2, 20, 40))

    def fitness(f):
        order = np.argsort(-f(values, weights), axis=1)
        taken = np.take_along_axis(weights, order, 1).cumsum(axis=1) <= 250
        return (np.take_along_axis(values, order, 1) * taken).sum()

    return Toy("def f(value, weight):\n    return value\n", fitness, 0.99 * fitness(np.divide))


TUNED_ON = {
    "circles": circles(),
    "quadratic from zeros": curve("0.0 * x**2 + 0.0 * x + 0.0", lambda x: 3 * x**2 - 2 * x + 7),
    "cubic across scales": curve(
        "A * x**3 + B * x**2 + C * x + D",
        lambda x: 0.002 * x**3 - 0.3 * x**2 + 9 * x - 4000,
        0,
        100,
        head="A, B, C, D = 1, 1, 1, 1",
    ),
    "exponential": curve(
        "1.0 * np.exp(1.0 * x) + 0.0", lambda x: 250 * np.exp(-0.7 * x) - 30, 0, 5
    ),
    "threshold": threshold(0.5, 730, 1000),
    "missing term": curve("1.5 * x + 1", lambda x: 2 * x + 1 - 0.8 * x**2),
    "wrong operator": curve("x * y + z", lambda x, y, z: x * y - z, inputs="xyz"),
    "no constants": curve("x", lambda x, y: 3 * x * y + 5, inputs="xy"),
    "tour": tour(),
    "best fit": best_fit(),
    "integers": integers([17, 3, 240]),
}

HELD_OUT = {
    "tiny line": curve("1 * x + 0", lambda x: -3e-5 * x + 2e-4),
    "quartic list": curve(
        "np.polyval(C, x)", lambda x: np.polyval([1, -2, 0.5, 4, -9], x), head="C = [0, 0, 0, 0, 0]"
    ),
    "absolute error": curve(
        "1 * x**2 + 1 * x + 1", lambda x: -40 * x**2 + x + 12, loss=np.abs, goal=0.03
    ),
    "growth": curve("1 * np.exp(0 * x)", lambda x: 0.02 * np.exp(0.09 * x), 0, 60),
    "logistic": curve("1 / (1 + np.exp(-1 * (x - 0)))", lambda x: 8 / (1 + np.exp(-3 * (x - 1)))),
    "saturation": curve("1.0 * x / (1.0 + x)", lambda x: 120 * x / (14 + x), 0, 50),
    "missing sine": curve("0.5 * x", lambda x: x + 2 * np.sin(x), -5, 5),
    "wrong division": curve("x * y + 2", lambda x, y: x / y + 2, 1, 4, inputs="xy"),
    "small threshold": threshold(5, 0.03, 0.1),
    "rosenbrock": point(
        [-1.2, 1.0], lambda p: 100 * (p[1] - p[0] ** 2) ** 2 + (1 - p[0]) ** 2, 0.01
    ),
    "twelve numbers": point([0.0] * 12, lambda p: np.sum((p - np.arange(-5, 7) ** 3) ** 2), 1),
    "knapsack": knapsack(),
}
