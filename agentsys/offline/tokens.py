"""The numbers and operators in source code of any language, and edits by position."""

import keyword
import re
from array import array
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate
from typing import TypeAlias

from atoll.tasks.markers import WORD, Marked, MarkerError

Span: TypeAlias = tuple[int, int]
"""Offsets in bytes, as Python's parser counts them."""

CACHED_FILES = 1500
"""More than the largest program holds, or each turn would read all of it anew."""

_STRINGS = rb"""
    \"\"\"(?s:\\.|[^\\])*?\"\"\" | '''(?s:\\.|[^\\])*?'''
    | "(?:\\(?s:.)|[^"\\\r\n])*+" | '(?:\\(?s:.)|[^'\\\r\n])*+'
"""
_CODE = rb"""
    | (?<![\w.\x80-\xff]) (?P<number> (?:\d+(?:\.\d+|\.(?![\w.]))? | \.\d+) (?:[eE][-+]?\d+)? )
      (?= [fF]\b(?<=[.\d][fF]) | (?![\w.]) )
    | (?<=\s) (?P<spaced> [<>=!]= | [-+*/<>] | && | \|\| ) (?=\s)
"""
_PYTHON = re.compile(_STRINGS + rb"| \#[^\r\n]*" + _CODE, re.VERBOSE)
_OTHER = re.compile(
    _STRINGS + rb"| (?:\#(?!define)|//|--\s)[^\r\n]* | /\*(?s:.*?)(?:\*/|\Z)" + _CODE, re.VERBOSE
)
_WORD = re.compile(rb"[\w\x80-\xff]+\Z")
_LARGEST_EXACT = 2**53


@dataclass(frozen=True, slots=True)
class Number:
    """A literal with the sign before it, so that `a + 2` can pass through zero to `a - 1`."""

    start: int
    end: int
    value: float
    gap: bytes | None
    """What follows a binary plus or minus; None where the sign is the number's own."""
    is_integer: bool

    def spelt(self, value: float) -> bytes:
        size = abs(value)
        digits = str(int(size)) if self.is_integer and size == int(size) < 1e15 else repr(size)
        sign = b"-" if value < 0 else b"" if self.gap is None else b"+"
        return sign + (self.gap or b"") + digits.encode()


@dataclass(frozen=True, slots=True)
class Source:
    """One file. Two are equal when they differ in their numbers alone."""

    skeleton: bytes
    is_python: bool
    text: bytes = field(compare=False)
    numbers: tuple[Number, ...] = field(compare=False)
    values: Sequence[float] = field(compare=False)
    """Those of the numbers, packed."""
    operators: tuple[Span, ...] = field(compare=False)
    """Only those set off by spaces, which leaves out pointers, templates and signs."""
    blocks: tuple[Span, ...] = field(compare=False)
    """What may be edited. The numbers and operators all lie there."""

    def allows(self, span: Span) -> bool:
        return _within(span, self.blocks)

    def line(self, offset: int) -> int:
        return self.text.count(b"\n", 0, offset) + 1


@lru_cache(maxsize=CACHED_FILES)
def scan(text: bytes, is_python: bool) -> Source:
    numbers, operators, blocks = [], [], _blocks(text)
    for match in (_PYTHON if is_python else _OTHER).finditer(text):
        if not _within(match.span(), blocks):
            continue
        if match.lastgroup == "spaced":
            operators.append(match.span())
        elif match.lastgroup == "number" and _is_exact(match[0]):
            numbers.append(_signed(text, *match.span()))
    skeleton = splice(text, (((number.start, number.end), b"\0") for number in numbers))
    values = array("d", [number.value for number in numbers])
    return Source(skeleton, is_python, text, tuple(numbers), values, tuple(operators), blocks)


def splice(text: bytes, edits: Iterable[tuple[Span, bytes]]) -> bytes:
    """Replace spans, which come in order and do not overlap."""
    pieces, done = [], 0
    for (start, end), new in edits:
        pieces += [text[done:start], new]
        done = end
    return b"".join([*pieces, text[done:]])


def _blocks(text: bytes) -> tuple[Span, ...]:
    """Markers that do not pair up are none of the task's: an agent on another island left them."""
    with suppress(MarkerError):
        if WORD in text and (marked := Marked.parse(text)).blocks:
            offsets = list(accumulate(map(len, marked.lines), initial=0))
            # Short of the last line's ending, so that the marker keeps its line.
            return tuple((offsets[b.start], offsets[b.stop] - 1) for b in marked.blocks)
    return ((0, len(text)),)


def _within(span: Span, blocks: Iterable[Span]) -> bool:
    return any(start <= span[0] and span[1] <= end for start, end in blocks)


def _is_exact(digits: bytes) -> bool:
    return float(digits) < (_LARGEST_EXACT if digits.isdigit() else float("inf"))


def _signed(text: bytes, start: int, end: int) -> Number:
    size, is_integer = float(text[start:end]), text[start:end].isdigit()
    before = text[max(0, start - 40) : start]
    lead = before.rstrip(b" ")
    if lead[-1:] not in (b"+", b"-"):
        return Number(start, end, size, None, is_integer)
    gap = before[len(lead) :]
    # A spaced sign that opens a line continues the line above.
    is_binary = bool(gap) or _ends_operand(lead[:-1].rstrip(b" "))
    value = -size if lead.endswith(b"-") else size
    return Number(start - len(gap) - 1, end, value, gap if is_binary else None, is_integer)


def _ends_operand(text: bytes) -> bool:
    if word := _WORD.search(text):
        name = word[0].decode(errors="replace")
        return not keyword.iskeyword(name) or name in ("True", "False", "None")
    return text.endswith((b")", b"]", b"}", b".", b'"', b"'"))
