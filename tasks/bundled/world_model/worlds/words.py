"""Texts and figures, as users and agents read them."""

from collections.abc import Iterable
from pathlib import Path
from string import Template

LISTED = 30


def text(name: str, /, **values: object) -> str:
    template = Path(__file__).parent / "texts" / f"{name}.txt"
    return Template(template.read_text(encoding="utf-8")).substitute(values).strip()


def note(name: str, /, **values: object) -> str:
    """The same on one line, for the terminal to wrap."""
    return " ".join(text(name, **values).split())


def listed(names: Iterable[str]) -> str:
    every = [name[:60] for name in names]
    return ", ".join(every[:LISTED]) + (" and more" if len(every) > LISTED else "")
