"""Public tests, and inputs like those that are timed."""

from random import Random

CASES = [([], 0), ([7], 0), ([1, 2, 3], 0), ([3, 2, 1], 3), ([2, 2, 1], 2), ([0, -5, 9, -5], 3)]


def draw(seed):
    rng = Random(seed)
    return [rng.randint(-1000, 1000) for _ in range(1500)]
