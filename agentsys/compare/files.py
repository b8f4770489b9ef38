"""Naming and writing a comparison's files."""

import re
from hashlib import sha256
from pathlib import Path

from atoll.agentsys.journal.folder import writing_to


def file_name(name: str) -> str:
    """One harmless part of a path. Unlike names stay apart, even where case is ignored."""
    plain = re.sub(r"[^a-z0-9_]+", "-", name.lower())[:48].strip("-")
    if plain == name:
        return plain
    return f"{plain}-{sha256(name.encode(errors='replace')).hexdigest()[:8]}".lstrip("-")


def made(folder: Path) -> Path:
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
    return folder
