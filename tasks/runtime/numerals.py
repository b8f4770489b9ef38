"""Numbers as people write them: with a decimal point or comma, and with or without grouping."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress

MISSING = re.compile(
    r"|[-.?\u2013\u2014]+|[+-]?(nan|inf(inity)?)|n/?a|n\.[ad]\.|nd|null|none|missing|#[\w/]+[!?]?",
    re.IGNORECASE,
)
_SPACES = " '\u2019\u00a0\u2009\u202f"
_PLAIN = re.compile(r"[-+.0-9eE]*")
_OTHER = {".": ",", ",": "."}


def _pattern(mark: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{_OTHER[mark]}{_SPACES}]\d{{3}})+"
    digits = rf"(?:(?:\d+|{grouped})(?:[{mark}]\d*)?|[{mark}]\d+)"
    return re.compile(rf"[-+\u2212]?{digits}(?:[eE][-+\u2212]?\d+)?", re.ASCII)


_PATTERNS = {mark: _pattern(mark) for mark in _OTHER}
_TO_PYTHON = {
    mark: str.maketrans({"\u2212": "-", mark: ".", **dict.fromkeys(other + _SPACES)})
    for mark, other in _OTHER.items()
}


def marks_of(text: str) -> list[str]:
    """The decimal marks under which the text is a number. `1.234` is one under both."""
    return [mark for mark, pattern in _PATTERNS.items() if pattern.fullmatch(text)]


def is_numeral(text: str) -> bool:
    return bool(_PATTERNS["."].fullmatch(text) or _PATTERNS[","].fullmatch(text))


def is_ambiguous(text: str) -> bool:
    return ("." in text or "," in text) and len(marks_of(text)) == 2


def value_of(text: str, mark: str) -> float:
    """NaN where the text is no number."""
    if not _PATTERNS[mark].fullmatch(text):
        return math.nan
    return float(text.translate(_TO_PYTHON[mark]))


def values_of(cells: Sequence[str | float], mark: str) -> list[float]:
    """NaN where a cell is no number."""
    # Most columns are plain throughout, and `float` reads those several times as fast.
    if mark == "." and _PLAIN.fullmatch("".join([cell for cell in cells if isinstance(cell, str)])):
        with suppress(ValueError):
            return [math.nan if cell == "" else float(cell) for cell in cells]
    return [value_of(cell, mark) if isinstance(cell, str) else cell for cell in cells]
