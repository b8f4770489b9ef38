"""What an evaluator's functions are given beside the candidate."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from atoll.sandbox.interface import Files
from atoll.tasks.runtime.candidate import Candidate


class AskModel(Protocol):
    def __call__(self, prompt: str, schema: Mapping[str, Any] | None = None) -> Any:
        """Return the judge's reply: its text, or data that fits a JSON Schema.

        The clock stops meanwhile. Raises RuntimeError where there is no such reply to be had.
        """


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
    judge: str | None
    """The name of the model behind `ask_model`. None under `atoll eval`, which asks none."""
    ask_model: AskModel
    progress: Callable[[str], None]
    """In `report`: shows the user a line. Elsewhere it does nothing."""
    lineage: Sequence["Step"] = ()
    """In `report`: the commits from the starting program to the winner."""
    finalists: Sequence["Contender"] = ()
    """In `report`: those that the winner was picked from."""
    start: Candidate | None = None
    """In `prepare`: the starting program, to try out. Its `build` has not been run."""


@dataclass(frozen=True, slots=True)
class Step:
    """A commit as it was scored on `search`."""

    id: int
    message: str
    score: float | None
    """None if it failed."""
    feedback: str
    source: str


@dataclass(frozen=True, slots=True)
class Contender:
    """A finalist, as `select` and `report` see it."""

    id: int
    score: float
    metrics: Mapping[str, float | None]
    source: str
    files: Files
    artifacts: Files
    """Those of the evaluation that gave the score."""
