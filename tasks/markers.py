"""`EVOLVE-BLOCK` markers, which confine changes to some lines of a file, in any language."""

import re
from codecs import BOM_UTF8
from dataclasses import dataclass
from itertools import chain

WORD = b"EVOLVE-BLOCK-"

_MARKER = re.compile(
    rb"""
    \W*+ (?: (?i:rem|dnl|c) \s\W*+ )?                         # what opens a comment
    (?<!["'`]) EVOLVE-BLOCK-(?P<end>START|END) (?![\w"'`.,])  # not in quotes or a sentence
    (?! .*EVOLVE-BLOCK- )
    (?: (?: \s++ \w++ ){0,2} \W*+                             # a label of a word or two,
      | \s*+ (?: [:(\[] | -++\s ) .*+ \s*+ )                  # or one that punctuation sets off
    """,
    re.VERBOSE,
)


class MarkerError(ValueError):
    """Markers that do not pair up, or a change outside them."""


@dataclass(frozen=True, slots=True)
class Marked:
    lines: list[bytes]
    blocks: list[range]
    """The lines inside each outermost pair of markers, counted from 0."""

    @classmethod
    def parse(cls, content: bytes) -> "Marked":
        lines, blocks = content.splitlines(keepends=True), []
        opened: list[int] = []
        for number, line in enumerate(lines):
            marker = _MARKER.fullmatch(line) if WORD in line else None
            if marker and marker["end"] == b"START":
                opened.append(number)
            elif marker and not opened:
                raise MarkerError(f"the EVOLVE-BLOCK-END on line {number + 1} ends no block")
            elif marker:
                start = opened.pop()
                if not opened:
                    blocks.append(range(start + 1, number))
        if opened:
            raise MarkerError(f"the EVOLVE-BLOCK-START on line {opened[-1] + 1} has no END")
        return cls(lines, blocks)

    @property
    def allowed(self) -> str:
        """The blocks in words, with lines counted from 1."""
        return ", ".join(map(_in_words, self.blocks))

    @property
    def bodies(self) -> list[bytes]:
        return [self._text(block) for block in self.blocks]

    def filled(self, bodies: list[bytes]) -> bytes:
        """The file with other text in its blocks."""
        fixed = map(self._text, self._fixed)
        return b"".join(chain.from_iterable(zip(fixed, [*bodies, b""], strict=True)))

    def revised(self, content: bytes) -> bytes:
        """Take the blocks of `content`, or raise MarkerError if it changes more than those.

        A model that writes out a whole file seldom keeps line endings, blank lines and trailing
        spaces. Outside the blocks these are put back, and not held against it.
        """
        new = self.parse(content)
        if len(new.blocks) != len(self.blocks):
            raise MarkerError("it adds or removes EVOLVE-BLOCK markers")
        for ours, theirs in zip(self._fixed, new._fixed, strict=True):
            if (number := self._first_change(ours, new, theirs)) is not None:
                raise MarkerError(f"it changes the text at line {number + 1}")
        if self.lines[0].endswith(b"\r\n"):
            return self.filled([re.sub(rb"\r?\n", b"\r\n", body) for body in new.bodies])
        return self.filled(new.bodies)

    @property
    def _fixed(self) -> list[range]:
        """The lines around the blocks, markers included."""
        starts = [0, *(block.stop for block in self.blocks)]
        stops = [*(block.start for block in self.blocks), len(self.lines)]
        return list(map(range, starts, stops))

    def _first_change(self, ours: range, new: "Marked", theirs: range) -> int | None:
        wanted, given = self._visible(ours), list(new._visible(theirs).values())
        for (number, text), other in zip(wanted.items(), [*given, None], strict=False):
            if text != other:
                return number
        return ours[-1] if len(given) > len(wanted) else None

    def _visible(self, numbers: range) -> dict[int, str]:
        """The lines that are not blank, as a model is shown them."""
        lines = ((n, self.lines[n].removeprefix(BOM_UTF8).rstrip()) for n in numbers)
        return {number: line.decode(errors="replace") for number, line in lines if line}

    def _text(self, numbers: range) -> bytes:
        return b"".join(self.lines[numbers.start : numbers.stop])


def _in_words(block: range) -> str:
    if not block:
        return f"between lines {block.start} and {block.start + 1}"
    return f"line {block.stop}" if len(block) == 1 else f"lines {block.start + 1}-{block.stop}"
