"""What each number in a file is for, as far as its surroundings tell."""

import ast
import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import lru_cache

from atoll.agentsys.offline.syntax import Tree, parse
from atoll.agentsys.offline.tokens import CACHED_FILES, Source, Span

_COUNTING_TEXT = re.compile(rb"(?<=\w)\[[^\[\]\n]*\]|\b(?:for|while)\b[^\n{]*")
_BRACKET = re.compile(rb"[][(){}\0]")
_ONLY_NUMBERS = re.compile(rb"[][(){}\0,\sfF]+")


@dataclass(frozen=True, slots=True)
class Roles:
    weights: tuple[float, ...]
    """How much attention each number deserves."""
    whole: tuple[bool, ...]
    """Whether it counts something, and so must stay an integer."""
    groups: tuple[range, ...]
    """The numbers of each list, row or table of literals, inner ones first."""


@lru_cache(maxsize=CACHED_FILES)
def roles(source: Source) -> Roles:
    tree = parse(source.text) if source.is_python else None
    weights, whole = _python_roles(source, tree) if tree else _token_roles(source)
    return Roles(tuple(weights), tuple(whole), _groups(source.skeleton))


def counting_spans(source: Source) -> list[Span]:
    """Subscripts and loop headers, in a language that has no parser here."""
    return [match.span() for match in _COUNTING_TEXT.finditer(source.text)]


def _python_roles(source: Source, tree: Tree) -> tuple[list[float], list[bool]]:
    literals = {tree.span(node)[1]: node for node in tree.live if isinstance(node, ast.Constant)}
    exponents = {
        node.right
        for node in tree.live
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Pow)
    }
    weights, whole = [], []
    for number in source.numbers:
        node = literals.get(number.end)
        counts = number.is_integer and (node in tree.counting or node in exponents)
        weights.append(0 if node is None else 0.001 if counts else 1)
        whole.append(counts)
    return weights, whole


def _token_roles(source: Source) -> tuple[list[float], list[bool]]:
    spans = counting_spans(source)
    whole = []
    for number in source.numbers:
        index = bisect_right(spans, (number.start, len(source.text)))
        whole.append(number.is_integer and index > 0 and number.end <= spans[index - 1][1])
    return [0.001 if counts else 1 for counts in whole], whole


def _groups(skeleton: bytes) -> tuple[range, ...]:
    skeleton = re.sub(rb"(#|//)[^\n\0]*(?=\n)", b"", skeleton)
    groups, opened, count = [], [], 0
    for match in _BRACKET.finditer(skeleton):
        if match[0] == b"\0":
            count += 1
        elif match[0] in b"([{":
            opened.append((match.start(), count))
        elif opened:
            start, first = opened.pop()
            if count - first > 1 and _ONLY_NUMBERS.fullmatch(skeleton, start, match.end()):
                groups.append(range(first, count))
    return tuple(dict.fromkeys(groups))
