"""What an evaluator's functions are given beside the candidate."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from atoll.sandbox.interface import Files


@dataclass(frozen=True, slots=True)
class Context:
    params: Mapping[str, Any]
    """The task's own settings. One that names a file is a path that the evaluator can open."""
    seed: int = field(repr=False)
    """Fixed for the run, and kept from agents and candidates."""
    initial: str
    """The starting program's text."""
    description: str
    """The task's description, for `prepare` to build on."""
    cores: int
    """How many cores this evaluation has to itself: all with `limits.alone`, else one."""
    ask_model: Callable[[str], str]
    """Send a prompt to the run's model and return the reply. The clock stops meanwhile."""


@dataclass(frozen=True, slots=True)
class Contender:
    """A finalist, as `select` sees it."""

    id: int
    score: float
    metrics: Mapping[str, float | None]
    source: str
    files: Files
