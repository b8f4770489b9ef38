"""Whether an answer is the expected one. Order always counts; spacing and rounding do not."""

import json
import re
from decimal import Decimal
from itertools import zip_longest
from math import isclose
from typing import Any

_WHOLE = re.compile(r"-?(0|[1-9][0-9]*)")
_FRACTIONAL = re.compile(r"-?([0-9]+\.[0-9]+([eE][-+]?[0-9]+)?|[0-9]+[eE][-+][0-9]+)")


def same_output(actual: str, expected: str, tolerance: float) -> bool:
    """The same words on the same lines, blank lines aside."""
    if actual == expected:
        return True
    ours, theirs = (filter(None, map(str.split, text.split("\n"))) for text in (actual, expected))
    return all(
        line == wanted or _same_words(line, wanted, tolerance)
        for line, wanted in zip_longest(ours, theirs, fillvalue=list[str]())
    )


def same_result(actual: str, expected: str, tolerance: float, wrapped: bool = False) -> bool:
    """Both are JSON. Where it is `wrapped`, the expected value may lie in a list of its own."""
    if actual == expected:
        return True
    try:
        ours, theirs = (json.loads(text, parse_int=Decimal) for text in (actual, expected))
        return _same(ours, theirs, tolerance) or (wrapped and _same([ours], theirs, tolerance))
    except (ValueError, RecursionError):
        return False


def _same_words(ours: list[str], theirs: list[str], tolerance: float) -> bool:
    return len(ours) == len(theirs) and all(
        word == wanted or _same(_as_number(word), _as_number(wanted), tolerance)
        for word, wanted in zip(ours, theirs, strict=True)
    )


def _as_number(word: str) -> Decimal | float | str:
    if _WHOLE.fullmatch(word):
        return Decimal(word)
    return float(word) if _FRACTIONAL.fullmatch(word) else word


def _same(ours: Any, theirs: Any, tolerance: float) -> bool:
    """Whole numbers are Decimals, which unlike ints are quick to read at any length."""
    match ours, theirs:
        case list(), list():
            pairs = zip(ours, theirs, strict=False)
            return len(ours) == len(theirs) and all(_same(*pair, tolerance) for pair in pairs)
        case dict(), dict():
            pairs_by_key = ((ours[key], theirs[key]) for key in theirs)
            return ours.keys() == theirs.keys() and all(_same(*p, tolerance) for p in pairs_by_key)
        case float() | Decimal(), float():
            return isclose(ours, theirs, rel_tol=tolerance, abs_tol=tolerance)
        case float(), Decimal():
            # A relative tolerance would pass a large count that is off by one.
            return isclose(ours, theirs, rel_tol=0, abs_tol=tolerance) and _nearest(ours) == theirs
    return bool(ours == theirs)


def _nearest(number: float) -> Decimal:
    return Decimal(number).to_integral_value()
