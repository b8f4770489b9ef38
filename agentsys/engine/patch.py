"""The difference between two programs: as hunks to show, and as a patch for `git apply`."""

import re
import zlib
from base64 import b85encode
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import Match, SequenceMatcher
from hashlib import sha1
from string import ascii_lowercase, ascii_uppercase

from atoll.sandbox.interface import Files

CONTEXT = 3
ROUNDS = 4
"""Of splitting at lines that occur once. What is left unmatched then counts as replaced."""

_LINE = re.compile(rb"[^\n]*\n|[^\n]+")
_ROW_LENGTHS = (ascii_uppercase + ascii_lowercase).encode()


@dataclass(frozen=True, slots=True)
class Hunk:
    old: range
    new: range
    """The lines that it covers on each side, counted from 0."""
    lines: list[bytes]
    """Each starts with a space, `-` or `+`, and keeps its own ending."""


@dataclass(frozen=True, slots=True)
class Change:
    path: str
    old: bytes | None
    new: bytes | None
    """None on the side that lacks the file."""

    @property
    def is_binary(self) -> bool:
        return b"\0" in (self.old or b"") or b"\0" in (self.new or b"")

    def hunks(self, context: int = CONTEXT) -> Iterator[Hunk]:
        old, new = _LINE.findall(self.old or b""), _LINE.findall(self.new or b"")
        for group in _Patience(old, new).get_grouped_opcodes(context):
            lines = []
            for tag, a, a_end, b, b_end in group:
                if tag == "equal":
                    lines += [b" " + line for line in old[a:a_end]]
                else:
                    lines += [b"-" + line for line in old[a:a_end]]
                    lines += [b"+" + line for line in new[b:b_end]]
            yield Hunk(range(group[0][1], group[-1][2]), range(group[0][3], group[-1][4]), lines)


def changes(old: Files, new: Files) -> list[Change]:
    """The files that differ, in order of path."""
    paths = sorted({*old, *new})
    return [Change(p, old.get(p), new.get(p)) for p in paths if old.get(p) != new.get(p)]


def git_patch(old: Files, new: Files, folder: str = "") -> bytes:
    """`folder` comes before every path, and ends in a slash."""
    return b"".join(part for change in changes(old, new) for part in _file_patch(change, folder))


def _file_patch(change: Change, folder: str) -> Iterator[bytes]:
    old, new = (_quoted(f"{side}/{folder}{change.path}") for side in "ab")
    yield b"diff --git %s %s\n" % (old, new)
    if change.old is None:
        old = b"/dev/null"
        yield b"new file mode 100644\n"
    if change.new is None:
        new = b"/dev/null"
        yield b"deleted file mode 100644\n"
    yield b"index %s..%s\n" % (_blob_id(change.old), _blob_id(change.new))
    if change.is_binary:
        yield b"GIT binary patch\n"
        yield from _literal(change.new or b"")
        yield from _literal(change.old or b"")
    elif change.old or change.new:
        yield b"--- %s\n+++ %s\n" % (old, new)
        for hunk in change.hunks():
            yield b"@@ -%s +%s @@\n" % (_extent(hunk.old), _extent(hunk.new))
            for line in hunk.lines:
                yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


def _quoted(path: str) -> bytes:
    name = path.encode(errors="surrogateescape")
    if re.fullmatch(rb"[\w./+-]+", name):
        return name
    return b'"%s"' % re.sub(rb'[^ -~]|["\\]', lambda odd: b"\\%03o" % odd[0][0], name)


def _blob_id(content: bytes | None) -> bytes:
    if content is None:
        return b"0" * 40
    return sha1(b"blob %d\0%s" % (len(content), content)).hexdigest().encode()


def _literal(content: bytes) -> Iterator[bytes]:
    yield b"literal %d\n" % len(content)
    packed = zlib.compress(content)
    for start in range(0, len(packed), len(_ROW_LENGTHS)):
        row = packed[start : start + len(_ROW_LENGTHS)]
        yield b"%c%s\n" % (_ROW_LENGTHS[len(row) - 1], b85encode(row, pad=True))
    yield b"\n"


def _extent(lines: range) -> bytes:
    return b"%d,%d" % (lines.start + bool(lines), len(lines))


class _Patience(SequenceMatcher[bytes]):
    """Aligns by patience diff, as difflib's own way takes minutes on some long files."""

    def __init__(self, old: Sequence[bytes], new: Sequence[bytes]) -> None:
        super().__init__(a=(), b=())
        self._old, self._new = old, new

    def get_matching_blocks(self) -> list[Match]:
        blocks: list[Match] = []
        for a, b in self._pairs(range(len(self._old)), range(len(self._new)), ROUNDS):
            if blocks and a - blocks[-1].a == b - blocks[-1].b == blocks[-1].size:
                blocks[-1] = Match(blocks[-1].a, blocks[-1].b, blocks[-1].size + 1)
            else:
                blocks.append(Match(a, b, 1))
        return [*blocks, Match(len(self._old), len(self._new), 0)]

    def _pairs(self, old: range, new: range, rounds: int) -> Iterator[tuple[int, int]]:
        """Yield the positions of lines that match, in order."""
        head = self._alike(old, new)
        yield from zip(old[:head], new[:head], strict=True)
        tail = self._alike(old[head:][::-1], new[head:][::-1])
        old, new = old[head : len(old) - tail], new[head : len(new) - tail]
        if rounds and old and new:
            a_start, b_start = old.start, new.start
            for a, b in self._anchors(old, new):
                yield from self._pairs(range(a_start, a), range(b_start, b), rounds - 1)
                yield a, b
                a_start, b_start = a + 1, b + 1
            yield from self._pairs(range(a_start, old.stop), range(b_start, new.stop), rounds - 1)
        yield from ((old.stop + n, new.stop + n) for n in range(tail))

    def _alike(self, old: range, new: range) -> int:
        unlike = (self._old[a] != self._new[b] for a, b in zip(old, new, strict=False))
        return next((n for n, differs in enumerate(unlike) if differs), min(len(old), len(new)))

    def _anchors(self, old: range, new: range) -> list[tuple[int, int]]:
        """The longest run, rising on both sides, of lines that occur once on each."""
        ours, theirs = _once(self._old, old), _once(self._new, new)
        piles: list[list[tuple[int, int]]] = []
        for a, b in ((a, theirs[line]) for line, a in ours.items() if line in theirs):
            height = bisect_left(piles, b, key=lambda pile: pile[-1][1])
            if height == len(piles):
                piles.append([])
            piles[height].append((a, b))
        run = [(old.stop, new.stop)]
        for pile in reversed(piles):
            run.append(next(pair for pair in reversed(pile) if pair[0] < run[-1][0]))
        return run[:0:-1]


def _once(lines: Sequence[bytes], among: range) -> dict[bytes, int]:
    counts = Counter(lines[n] for n in among)
    return {lines[n]: n for n in among if counts[lines[n]] == 1}
