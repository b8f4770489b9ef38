"""The grid axes that every task has, measured from a program's files alone."""

import re
from collections import Counter
from collections.abc import Mapping
from itertools import pairwise

BUILT_IN = ("code_size", "distance")

_TOKEN = re.compile(rb"\w+|\S")


class Yardstick:
    """Measures programs against a start, in time that grows only with the files that differ."""

    def __init__(self, start: Mapping[str, bytes]) -> None:
        self._start = start
        self._pairs = {path: _token_pairs(content) for path, content in start.items()}
        self._total = sum(pairs.total() for pairs in self._pairs.values())

    def measure(self, program: Mapping[str, bytes]) -> dict[str, float]:
        """`code_size` in bytes, and `distance`: 0 the start's tokens, 1 nothing shared."""
        change: Counter[tuple[bytes, bytes]] = Counter()
        for path in program.keys() | self._start.keys():
            if program.get(path) != self._start.get(path):
                change.update(_token_pairs(program.get(path, b"")))
                change.subtract(self._pairs.get(path, ()))
        shared, either = self._total - (-change).total(), self._total + (+change).total()
        return {
            "code_size": float(sum(map(len, program.values()))),
            "distance": 1 - shared / either if either else 0.0,
        }


def _token_pairs(content: bytes) -> Counter[tuple[bytes, bytes]]:
    """Pairs notice a reordering, which single tokens miss, and still take linear time."""
    return Counter(pairwise([b"", *_TOKEN.findall(content)]))
