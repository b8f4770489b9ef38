"""What the host tells the adapter of a task, and what the adapter settles before the search."""

from dataclasses import dataclass, field
from typing import Literal

FOLDER = ".atoll"
"""Holds the adapter, among the private files."""
PLAN = "plan.json"
HARNESS = "atoll_harness"


@dataclass(frozen=True, slots=True)
class Plan:
    tool: Literal["OpenEvolve", "ShinkaEvolve", "AgenticEvolve"]
    evaluator: str = ""
    program: str = ""
    """The name of the program's file."""
    metric: str = ""
    seconds: float = 0
    isolation: Literal["separate", "shared"] | None = None
    """None until the user or the trial has chosen."""
    objects: list[str] = field(default_factory=list)
    """The starting program's objects whose attributes the evaluator uses."""
    text_feedback: bool = True
    features: list[str] = field(default_factory=list)
    thresholds: list[float] = field(default_factory=list)
    """OpenEvolve's gate before each stage but the first."""
    cascade: bool = False
    arguments: list[str] = field(default_factory=list)
    """ShinkaEvolve's further words for the evaluator's command line."""
    resources: str | None = None
    """AgenticEvolve's public folder."""
