"""Other commits, shown beside the one that a turn starts from."""

from collections import Counter
from collections.abc import Sequence

from atoll.agentsys.agent.prompting import decode, render
from atoll.agentsys.engine.run import Run
from atoll.agentsys.journal.events import Manifest
from atoll.agentsys.journal.history import Commit


def describe(run: Run, current: Commit, references: Sequence[int], limit: int) -> list[str]:
    """One text for each, from the first on, for as long as they fit in `limit` characters."""
    texts, room = [], limit
    for number in references:
        commit = run.state.history.commits[number]
        lines = _differences(run, current.event.files, commit.event.files)
        text = render("reference", commit=commit, current=current, lines=lines, limit=limit)
        room -= len(text)
        if room < 0:
            break
        texts.append(text)
    return texts


def _differences(run: Run, ours: Manifest, theirs: Manifest) -> list[str]:
    """Lines are counted and not aligned, so that no pair of programs takes long."""
    paths, lines = sorted({*ours, *theirs}), []
    for path in paths:
        if ours.get(path) == theirs.get(path):
            continue
        old, new = _lines(run, ours.get(path)), _lines(run, theirs.get(path))
        changed = [f"+ {line}" for line in (new - old).elements()]
        changed += [f"- {line}" for line in (old - new).elements()]
        lines += [f"{path}:", *changed] if changed and len(paths) > 1 else changed
    return lines


def _lines(run: Run, digest: str | None) -> Counter[str]:
    return Counter(decode(run.journal.content(digest)).splitlines() if digest else ())
