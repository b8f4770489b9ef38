"""A program as a skeleton and a vector of numbers."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import groupby
from posixpath import splitext
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from atoll.agentsys.offline.roles import roles
from atoll.agentsys.offline.tokens import CACHED_FILES, Number, scan, splice

Vector: TypeAlias = NDArray[np.float64]

MAX_FILE_BYTES = 128 * 1024
FEW = 12
_WORTH_CACHING_BYTES = 32 * 1024
"""Of a whole program. Hundreds of larger ones would fill the memory, so only their files are."""
_PROSE = {"", ".md", ".rst", ".txt", ".lock", ".toml", ".cfg"}


@dataclass(frozen=True, slots=True)
class Mutant:
    program: Mapping[str, bytes]
    message: str
    migrant: int | None = None
    """The offered commit that it draws on."""


class Genome:
    def __init__(self, program: Mapping[str, bytes]) -> None:
        self.program = program
        texts = [path for path in sorted(program) if _is_workable(program[path])]
        code = [path for path in texts if _is_code(path, program[path])]
        self.sources = {path: scan(program[path], path.endswith(".py")) for path in code or texts}
        self.values: Vector = np.concatenate([[], *(s.values for s in self.sources.values())])
        self.size = sum(len(source.skeleton) for source in self.sources.values())

    def is_kin(self, other: "Genome") -> bool:
        """Whether the two differ in their numbers alone."""
        return self.sources == other.sources

    @cached_property
    def numbers(self) -> list[tuple[str, Number]]:
        return [(path, number) for path, s in self.sources.items() for number in s.numbers]

    @cached_property
    def weights(self) -> Vector:
        return np.array(
            [w for source in self.sources.values() for w in roles(source).weights], dtype=float
        )

    @cached_property
    def free(self) -> list[int]:
        """The numbers that may take any value."""
        return [int(site) for site in np.flatnonzero(self.weights == 1)]

    @cached_property
    def free_values(self) -> list[float]:
        return [float(self.values[site]) for site in self.free]

    @property
    def is_small(self) -> bool:
        """Whether its numbers are so few that each is worth a thorough search."""
        return 0 < len(self.free) <= FEW

    @cached_property
    def whole(self) -> NDArray[np.bool_]:
        return np.array(
            [w for source in self.sources.values() for w in roles(source).whole], dtype=bool
        )

    @cached_property
    def groups(self) -> list[range]:
        groups, first = [], 0
        for source in self.sources.values():
            groups += [range(first + g.start, first + g.stop) for g in roles(source).groups]
            first += len(source.numbers)
        return [group for group in groups if self.weights[group].all()]

    @cached_property
    def is_an_order(self) -> bool:
        """Whether most of its numbers form one list that holds each index once."""
        lists = [sorted(self.values[g]) for g in self.groups if len(g) > max(4, len(self.free) / 2)]
        return any(np.all(np.diff(items) == 1) and items[0] in (0, 1) for items in lists)

    def with_values(self, values: Vector, how: str) -> Mutant | None:
        """Return the program with these numbers, rounded so that they stay readable."""
        if not np.isfinite(values).all():
            return None
        changes = {}
        for site in map(int, np.flatnonzero(values != self.values)):
            old, new = float(self.values[site]), float(values[site])
            new = float(round(new)) if self.whole[site] else _rounded(new, new - old)
            if new != old:
                changes[site] = new
        if not changes:
            return None
        program = dict(self.program)
        for path, sites in groupby(changes, key=lambda site: self.numbers[site][0]):
            own = [(self.numbers[site][1], changes[site]) for site in sites]
            program[path] = splice(program[path], (((n.start, n.end), n.spelt(v)) for n, v in own))
        return Mutant(program, f"{how}: {self._describe(changes)}")

    def _describe(self, changes: dict[int, float]) -> str:
        said = []
        for site, new in list(changes.items())[:2]:
            path, number = self.numbers[site]
            line = self.sources[path].line(number.start)
            said.append(f"{number.value:.12g} -> {new:.12g} ({path}:{line})")
        more = f" and {len(changes) - 2} more" if len(changes) > 2 else ""
        return ", ".join(said) + more


def genome(program: Mapping[str, bytes]) -> Genome:
    if sum(map(len, program.values())) > _WORTH_CACHING_BYTES:
        return Genome(program)
    return _cached(tuple(program.items()))


@lru_cache(maxsize=512)
def _cached(files: tuple[tuple[str, bytes], ...]) -> Genome:
    return Genome(dict(files))


def short_number(value: float) -> float:
    return float(f"{value:.2g}")


def is_text(content: bytes) -> bool:
    return b"\0" not in content and content.decode(errors="ignore").encode() == content


def _is_code(path: str, content: bytes) -> bool:
    return bool(content) and splitext(path)[1] not in _PROSE


@lru_cache(maxsize=CACHED_FILES)
def _is_workable(content: bytes) -> bool:
    return len(content) <= MAX_FILE_BYTES and is_text(content)


def _rounded(value: float, step: float) -> float:
    """Keep four digits of the step, or of the value where that is the smaller."""
    if value == 0:
        return 0.0
    digits = 4 + max(0, np.ceil(np.log10(abs(value / step))))
    return float(f"{value:.{int(min(digits, 15))}g}")
