"""Ring migration: an island is offered the best of its two neighbours."""

from collections.abc import Container
from math import ceil

from atoll.islands.archive import Archive, Elite, fittest_first
from atoll.islands.policy import START


def migrants(archive: Archive, island: int, rate: float, offered: Container[int]) -> list[Elite]:
    """The top `rate` of the neighbours' pooled elites, less those `offered` before, fittest first.

    The starting program never migrates, as every island has it.
    """
    neighbours = {(island + step) % archive.islands for step in (-1, 1)} - {island}
    pool = {elite.commit: elite for other in neighbours for elite in archive.elites(other)}
    pool.pop(START, None)
    count = ceil(round(rate * len(pool), 9))  # 0.28 * 25 is a hair above 7
    picked = sorted(pool.values(), key=fittest_first)[:count]
    return [elite for elite in picked if elite.commit not in offered]
