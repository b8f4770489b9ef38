"""What both readers make of a file: definitions whose expressions are PySD's syntax trees."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from .language import ModelError, limits

MAX_EQUATION_CHARACTERS = 20_000
NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
# Stands for XMILE's MOD between two multiplication signs, which gives it their precedence.
MODULO = "modulo$"
TOO_DEEP = "is nested past the limit of the parser. Split it into several variables."

# PySD gives -2^2 and (-2)^2 the same tree, unless the number is inside a call.
_BASE = re.compile(r"\s*\^")


@dataclass(frozen=True, slots=True)
class Definition:
    label: str
    tree: Any
    units: str = ""
    notes: str = ""
    inflows: tuple[str, ...] = ()
    outflows: tuple[str, ...] = ()
    """Keys, in order of priority."""


@dataclass(frozen=True, slots=True)
class Macro:
    parameters: list[str]
    definitions: Mapping[str, Definition]


@dataclass(frozen=True, slots=True)
class Document:
    definitions: Mapping[str, Definition]
    """By key."""
    settings: Mapping[str, Definition]
    """By the language's name for each."""
    builtins: Mapping[str, str]
    """See `vocabulary`."""
    macros: Mapping[str, Macro] = field(default_factory=dict)
    method: str = "Euler"
    decode: Callable[[str], str] = str
    """Gives the name that a reference in a tree stands for."""


def key(name: str) -> str:
    """Both formats ignore case, quotes and the difference between spaces and underscores."""
    return re.sub(r"(?:\\n|[\s_])+", "_", unquoted(name).strip()).lower()


def unquoted(name: str) -> str:
    quoted = re.fullmatch(r'\s*"(.*)"\s*', name, re.DOTALL)
    return quoted[1].replace('\\"', '"') if quoted else name


def numeral(token: re.Match[str]) -> str:
    """Respell a number so that PySD reads it rightly."""
    value = float(token[0])
    if value == float("inf"):
        raise ModelError("has a number that is too large.")
    before, after = token.string[: token.start()], token.string[token.end() :]
    if re.search(r"\([\s+-]*$", before[-20:]):
        after = after.lstrip().removeprefix(")")
    return f"identity({value!r})" if _BASE.match(after) else repr(value)


def without_sign_runs(equation: str) -> str:
    """PySD takes only one sign in front of a value."""
    return re.sub(r"[-+](?:\s*[-+])+", lambda run: "+-"[run[0].count("-") % 2], equation)


def check_length(equation: str) -> str:
    if len(equation) > MAX_EQUATION_CHARACTERS:
        raise ModelError(f"is longer than the limit of {MAX_EQUATION_CHARACTERS:,} characters.")
    return equation


def check_count(count: int) -> None:
    if count > limits.MAX_VARIABLES:
        raise ModelError(f"it has more than the limit of {limits.MAX_VARIABLES:,} variables.")


@contextmanager
def reading(what: str) -> Iterator[None]:
    """Put `what` in front of the problem, whichever way PySD fails."""
    try:
        yield
    except ModelError as error:
        raise ModelError(f"{what} {error}") from None
    except Exception as error:  # noqa: BLE001 - PySD lets any kind of exception out on bad input.
        # Its visitors wrap what they catch.
        is_deep = getattr(error, "original_class", type(error)) is RecursionError
        raise ModelError(f"{what} {TOO_DEEP if is_deep else 'is malformed.'}") from None
