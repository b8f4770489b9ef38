"""Views of many files that stay short: an outline, a search, and the ones worth showing whole."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from atoll.agentsys.agent.prompting import decode
from atoll.sandbox.interface import Files

MOST_SHOWN = 25
MOST_NAMED = 100
MOST_MATCHES = 100
MATCH_CHARS = 160


@dataclass(frozen=True, slots=True)
class Excerpt:
    shown: Files
    others: list[str]
    """An outline of the rest."""

    @classmethod
    def of(cls, files: Files, choices: Iterable[Sequence[str]], limit: int) -> "Excerpt":
        """Show the first choice of paths that is short enough."""
        for paths in choices:
            shown = {path: files[path] for path in paths if b"\0" not in files[path]}
            if len(shown) <= MOST_SHOWN and sum(map(len, shown.values())) <= limit:
                return cls(shown, outline(files.keys() - shown.keys()))
        return cls({}, outline(files))


def outline(paths: Collection[str], most: int = MOST_NAMED) -> list[str]:
    """Name the files or, where they are too many, the deepest level of folders that is not."""
    depth = max((path.count("/") for path in paths), default=0) + 1
    entries = _to_depth(paths, depth)
    while len(entries) > most and depth > 1:
        depth -= 1
        shallower = _to_depth(paths, depth)
        if len(shallower) == 1:
            break
        entries = shallower
    return entries[:most] + [f"and {len(entries) - most:,} more"] * (len(entries) > most)


def _to_depth(paths: Collection[str], depth: int) -> list[str]:
    """Folders come first, as they stand for the most."""
    split = [path.split("/") for path in sorted(paths)]
    folders = Counter("/".join(parts[:depth]) for parts in split if len(parts) > depth)
    return [
        *(f"{folder}/ ({count:,} file{'s' * (count > 1)})" for folder, count in folders.items()),
        *("/".join(parts) for parts in split if len(parts) <= depth),
    ]


def search(files: Iterable[tuple[str, bytes]], text: str) -> str:
    """Plain text and no regular expression, which could keep every island waiting."""
    found = list(islice(_matches(files, text.lower()), MOST_MATCHES + 1))
    if len(found) > MOST_MATCHES:
        found[-1] = "[There are more. Narrow the search.]"
    return "\n".join(found) or "Nothing matches. The text is taken literally, within one line."


def _matches(files: Iterable[tuple[str, bytes]], wanted: str) -> Iterator[str]:
    for path, content in files:
        text = decode(content)
        if "\0" in text or wanted not in text.lower():
            continue
        for number, line in enumerate(text.split("\n"), 1):
            if (at := line.lower().find(wanted)) >= 0:
                start = max(0, at - MATCH_CHARS // 2) if len(line) > MATCH_CHARS else 0
                yield f"{path}:{number}: {line[start : start + MATCH_CHARS].strip()}"
