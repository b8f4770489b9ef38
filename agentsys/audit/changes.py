"""The journal's files as text, and how one program differs from another."""

from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from atoll.agentsys.engine.patch import changes
from atoll.agentsys.journal.events import Manifest
from atoll.agentsys.journal.store import Journal

CONTEXT = 2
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
        old, new = (
            self._journal.files({path: d for path, d in ours.items() if theirs.get(path) != d})
            for ours, theirs in ((before, after), (after, before))
        )
        shown, signs = [], Counter[bytes]()
        for change in changes(old, new):
            shown += [f"--- a/{change.path}", f"+++ b/{change.path}"]
            for hunk in () if change.is_binary else change.hunks(CONTEXT):
                signs.update(line[:1] for line in hunk.lines)
                shown.append(f"@@ -{_extent(hunk.old)} +{_extent(hunk.new)} @@")
                shown += (line.decode(errors="replace").rstrip("\r\n") for line in hunk.lines)
        text = "\n".join(shown)
        if len(text) > LONGEST_DIFF:
            text = f"{text[:LONGEST_DIFF]}\n[{len(text) - LONGEST_DIFF:,} more characters]"
        return Diff(text, signs[b"+"], signs[b"-"])


def _extent(lines: range) -> str:
    return f"{lines.start + bool(lines)},{len(lines)}"
