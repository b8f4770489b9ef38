"""What each tool's reader makes of a folder."""

import os
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from atoll.tasks.importers.adapter.plan import Plan
from atoll.tasks.importers.config import Config
from atoll.tasks.spec import SpecError


@dataclass(frozen=True, slots=True)
class Reading:
    plan: Plan
    configs: list[Config]
    """Those of the tool, with Atoll's settings made from them. A later one has the last word."""


def matching(folder: Path, *patterns: str) -> list[Path]:
    """The folder's files that match, in the order of the patterns."""
    try:
        names = sorted(os.listdir(folder))
    except OSError as error:
        raise SpecError(f"{folder}: {error.strerror}.") from None
    found = (folder / name for pattern in patterns for name in names if fnmatchcase(name, pattern))
    return [path for path in dict.fromkeys(found) if os.path.isfile(path)]


def first_config(files: list[Path]) -> Config | None:
    if not files:
        return None
    config = Config.read(files[0])
    if others := ", ".join(file.name for file in files[1:10]):
        config.notes.append(f"To use {others} in place of {files[0].name}, name it as the task.")
    return config
