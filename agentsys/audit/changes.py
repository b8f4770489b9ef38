"""The journal's files as text, and how one program differs from another."""

from collections import Counter
from collections.abc import Iterator
from difflib import unified_diff
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from atoll.agentsys.journal.events import Manifest
from atoll.agentsys.journal.store import Journal

MOST_ALIGNED_LINES = 2_000
"""Aligning takes quadratic time, so longer files are compared as bags of lines."""
LONGEST_DIFF = 100_000


class Diff(NamedTuple):
    text: str
    added: int
    removed: int


class Sources:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self.text = lru_cache(maxsize=256)(self._text)

    def _text(self, digest: str | None) -> str:
        """Empty for a file that is not there."""
        return self._journal.content(digest).decode(errors="replace") if digest else ""

    def lines(self, files: Manifest) -> frozenset[str]:
        texts = map(self.text, files.values())
        return frozenset(line.strip() for text in texts for line in text.splitlines())

    def diff(self, before: Manifest, after: Manifest) -> Diff:
        shown, signs = [], Counter[str]()
        for path in sorted({*before, *after}):
            if before.get(path) != after.get(path):
                hunks = list(_hunks(self.text(before.get(path)), self.text(after.get(path))))
                signs.update(line[0] for line in hunks)
                shown += [f"--- a/{path}", f"+++ b/{path}", *hunks]
        text = "\n".join(shown)
        if len(text) > LONGEST_DIFF:
            text = f"{text[:LONGEST_DIFF]}\n[{len(text) - LONGEST_DIFF:,} more characters]"
        return Diff(text, signs["+"], signs["-"])


def _hunks(before: str, after: str) -> Iterator[str]:
    old, new = before.splitlines(), after.splitlines()
    if max(len(old), len(new)) <= MOST_ALIGNED_LINES:
        yield from islice(unified_diff(old, new, n=2, lineterm=""), 2, None)
        return
    yield "@@ lines that only one version has @@"
    yield from (f"-{line}" for line in (Counter(old) - Counter(new)).elements())
    yield from (f"+{line}" for line in (Counter(new) - Counter(old)).elements())
