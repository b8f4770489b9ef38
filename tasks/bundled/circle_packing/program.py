from math import dist

# One circle in the middle, a ring of 8 and a ring of 17.
CENTERS = [
    (0.500, 0.500),
    (0.740, 0.500),
    (0.670, 0.670),
    (0.500, 0.740),
    (0.330, 0.670),
    (0.260, 0.500),
    (0.330, 0.330),
    (0.500, 0.260),
    (0.670, 0.330),
    (0.940, 0.500),
    (0.910, 0.659),
    (0.825, 0.796),
    (0.696, 0.894),
    (0.541, 0.938),
    (0.380, 0.923),
    (0.235, 0.851),
    (0.126, 0.732),
    (0.067, 0.581),
    (0.067, 0.419),
    (0.126, 0.268),
    (0.235, 0.149),
    (0.380, 0.077),
    (0.541, 0.062),
    (0.696, 0.106),
    (0.825, 0.204),
    (0.910, 0.341),
]


def pack() -> tuple[list[tuple[float, float]], list[float]]:
    """Give each circle half the way to its nearest neighbour, then grow each until it touches."""
    walls = [min(x, y, 1 - x, 1 - y) for x, y in CENTERS]
    gaps = [{j: dist(a, b) for j, b in enumerate(CENTERS) if j != i} for i, a in enumerate(CENTERS)]
    radii = [min(walls[i], min(row.values()) / 2) for i, row in enumerate(gaps)]
    for i, row in enumerate(gaps):
        radii[i] = min(walls[i], *(gap - radii[j] for j, gap in row.items()))
    return CENTERS, radii
