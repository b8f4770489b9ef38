"""A real environment, which only the evaluator ever holds."""

from typing import NamedTuple, Protocol, Self

from .model import Array
from .planners import Actions

USUAL_TIME_LIMIT = 100


class Step(NamedTuple):
    state: Array
    reward: float
    ended: bool
    truncated: bool = False


class World(Protocol):
    actions: Actions
    time_limit: int
    notes: list[str]
    """For the user."""

    def describe(self) -> str: ...

    def state_space(self) -> tuple[int, int] | None:
        """The first state and the number of them, where a state is one of a range of integers."""

    def reset(self, seed: int) -> Array: ...

    def step(self, action: Array) -> Step: ...

    def imitate(self, other: Self) -> None:
        """Take on the other's whole state, but not its luck."""
