"""Which evaluations can be forked from lean servers, which costs about half as much.

This is a guess from the text. A wrong one costs only the time of an import.
"""

import re
from collections.abc import Iterable, Iterator

from atoll.sandbox.interface import Files

PRELOADED = (
    *("__future__", "abc", "bisect", "collections", "copy", "dataclasses", "enum", "functools"),
    *("heapq", "itertools", "json", "math", "operator", "os", "pathlib", "random", "re", "string"),
    *("sys", "time", "typing"),
)

_IMPORT = re.compile(rb"(?:from +([\w.]+) +)?import +([\w., ]*)")
# The methods of `Candidate` that import something, and imports by a computed name.
_HIDDEN_IMPORT = re.compile(rb"\.(?:batch|run|parallel|time_limit)\(|__import__|importlib")


def is_lean(files: Files, beside: Iterable[str] = ()) -> bool:
    """Whether the files import only each other, those `beside` them, and what is preloaded."""
    local = {name.removesuffix(".py") for path in (*files, *beside) for name in path.split("/")}
    at_hand = {*PRELOADED, *local}
    sources = [source for path, source in files.items() if path.endswith(".py")]
    return not any(map(_HIDDEN_IMPORT.search, sources)) and all(
        name == "atoll" or name.partition(".")[0] in at_hand or name.startswith(".")
        for source in sources
        for name in imported_by(source)
    )


def imported_by(source: bytes) -> Iterator[str]:
    for package, names in _IMPORT.findall(source):
        for words in (package or names).decode().split(","):
            yield from words.split()[:1]
