"""Tasks that other packages supply, as entry points in the group `atoll.tasks`."""

import os
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from pathlib import Path

ENTRY_POINTS = "atoll.tasks"


def installed_tasks() -> dict[str, Path | None]:
    """Each one's folder, or None if it is not there.

    An entry names the folder as if it were a module, as in `my_package.tasks.sorting`.
    """
    return {entry.name: _folder(entry) for entry in entry_points(group=ENTRY_POINTS)}


def _folder(entry: EntryPoint) -> Path | None:
    """Find it without importing anything."""
    top, *inner = entry.value.partition(":")[0].strip().split(".")
    package = find_spec(top) if top.isidentifier() else None
    places = package.submodule_search_locations or [] if package else []
    folders = [Path(place, *inner) for place in places]
    return next(filter(os.path.isdir, folders), None)
