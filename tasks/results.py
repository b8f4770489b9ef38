"""What comes back from an evaluation or an analysis."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from atoll.sandbox.interface import Files


@dataclass(frozen=True, slots=True)
class Failure:
    blame: Literal["candidate", "evaluator"]
    message: str
    """Safe to show an agent."""
    detail: str
    """The whole story, for the user alone: it may hold hidden data and the evaluator's source."""


@dataclass(frozen=True, slots=True)
class Evaluation:
    """One call of the evaluator. It has a finite score or a failure, never both."""

    score: float | None
    failure: Failure | None = None
    metrics: Mapping[str, float | None] = field(default_factory=dict)
    feedback: str = ""
    """Safe to show an agent: the evaluator's text, and what the candidate printed in public."""
    artifacts: Files = field(default_factory=dict, repr=False)
    seconds: float = 0.0


@dataclass(frozen=True, slots=True)
class Analysis:
    ok: bool
    output: str
    """What the script printed, then why it was stopped, if it was."""
    workspace: Files
    """The workspace as the script left it."""
    seconds: float


@dataclass(frozen=True, slots=True)
class Finalist:
    """A commit as the evaluator's `select` sees it, with its fresh result."""

    id: int
    program: Files
    score: float
    metrics: Mapping[str, float | None]
    artifacts: Files = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Ancestor:
    """A commit on the line from the starting program to the winner."""

    id: int
    program: Files
    message: str
    score: float | None
    feedback: str


class NoVerdict(Exception):
    """`ask_model` has no answer for the evaluator, in which it raises with this message."""


class EvaluatorError(Exception):
    """The evaluator's `select` or `report` failed. The message, a traceback, is for the user."""
