"""The contract between the engine and a scheduler."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from random import Random
from typing import Protocol

START = 0
"""The starting program's commit id. Later commits count up from 1."""


class PolicyError(Exception):
    """A policy cannot be found or built. The message says why and what to do."""


class Move(StrEnum):
    CONTINUE = "continue"  # the island's agent goes on, from its own last commit
    FORK = "fork"  # a copy of the agent that made the commit, as it was then, replaces it
    NEW = "new"  # an agent with no past, holding the commit's program, replaces it


@dataclass(frozen=True, slots=True)
class View:
    """A narrow look at a commit, with no score in it."""

    lines: int | None = None
    """Show this many lines of its program and no more. None shows it all, with its feedback."""


@dataclass(frozen=True, slots=True)
class Assignment:
    """One turn of work."""

    island: int
    move: Move
    commit: int
    """Where the turn starts."""
    instruction: str | None = None
    """Said to the agent as the turn begins."""
    digest: bool = False
    """Whether the agent is told what others have tried: from this commit, or in the whole run."""
    reasons: Mapping[str, int | float | str] = field(default_factory=dict)
    """The numbers behind the choice. They are journalled, and come back in `tell`."""
    references: tuple[int, ...] = ()
    """Commits to show the agent, as many as fit: each one's result, and the lines that differ."""
    view: View | None = None
    """All that a one-shot prompt shows of the search. An agent holds the whole program anyway."""


@dataclass(frozen=True, slots=True)
class Outcome:
    """One commit that a turn made, or its lack of one."""

    commit: int | None
    """None if the turn ended without a commit."""
    parent: int
    fitness: float | None
    """The score, turned so that higher is better; None for a failure."""
    score: float
    """From 0 to 1: by `objective.range`, else by rank among the commits so far. 0 for a failure."""
    cost: float
    """Dollars, or tokens where the models are free. Only ratios within a run mean anything."""
    feedback: str = ""
    lines: int | None = None
    """The length of its program, where that is known."""


@dataclass(frozen=True, slots=True)
class Setting:
    """What a policy is told when it is built, as `Policy(setting, **search.policy_params)`."""

    islands: int
    commits: int | None
    """The whole run's budget, where it has one."""
    start: Outcome


class Policy(Protocol):
    """Decides who works next. Does no I/O and reads no clock.

    Only `tell` may change it, so a resumed run rebuilds it by telling it every outcome again.
    """

    def ask(
        self, idle: Sequence[int], running: Sequence[Assignment], rng: Random
    ) -> Assignment | None:
        """Give one of the `idle` islands a turn, or return None to wait for a running one.

        `idle` is never empty. None with nothing running ends the search.
        """

    def tell(self, assignment: Assignment, outcome: Outcome) -> None:
        """Record an outcome once its turn is over. Turns end in any order.

        A turn that commits twice is told twice; the second's parent is the first.
        """
