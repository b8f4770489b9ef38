"""The grid axes that every task has, measured from a program's files alone."""

import re
from collections import Counter
from collections.abc import Mapping
from itertools import pairwise

BUILT_IN = ("code_size", "distance")

_TOKEN = re.compile(rb"\w+|\S")


def measure(program: Mapping[str, bytes], start: Mapping[str, bytes]) -> dict[str, float]:
    """`code_size` in bytes, and `distance` from the start: 0 the same tokens, 1 nothing shared."""
    ours, theirs = _token_pairs(program), _token_pairs(start)
    shared = (ours & theirs).total()
    either = ours.total() + theirs.total() - shared
    return {
        "code_size": float(sum(map(len, program.values()))),
        "distance": 1 - shared / either if either else 0.0,
    }


def _token_pairs(files: Mapping[str, bytes]) -> Counter[tuple[bytes, bytes]]:
    """Pairs notice a reordering, which single tokens miss, and still take linear time."""
    pairs: Counter[tuple[bytes, bytes]] = Counter()
    for content in files.values():
        pairs.update(pairwise([b"", *_TOKEN.findall(content)]))
    return pairs
