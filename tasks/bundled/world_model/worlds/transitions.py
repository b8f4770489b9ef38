"""Recorded steps, as arrays with a row for each."""

from dataclasses import dataclass, replace

import numpy as np

from .model import Array

MAX_ROWS = 200_000
MAX_WIDTH = 2000
"""Numbers in a state or an action."""
MAX_NUMBERS = 8_000_000
"""In all the arrays. With their public share, they fit in the reply of `prepare`."""
FEW_REWARDS = 16
LONGEST_PIECE = 500
ROUNDING = 1e-6
"""Relative. Simulators keep more digits than the float32 that they record."""


@dataclass(frozen=True)
class Transitions:
    """An episode's rows lie together, in order of time. Numbers are int64 or float64."""

    states: Array
    actions: Array
    rewards: Array
    next_states: Array
    dones: Array
    """Where an episode stopped, by its rules or at a time limit."""
    truncated: Array
    episodes: Array

    def __len__(self) -> int:
        return len(self.states)

    def __getitem__(self, rows: Array) -> "Transitions":
        return Transitions(**{name: array[rows] for name, array in vars(self).items()})

    def in_pieces(self) -> "Transitions":
        """With long episodes cut up, since each step of the longest costs a message."""
        return replace(self, episodes=np.cumsum(self.steps % LONGEST_PIECE == 0))

    @property
    def endings(self) -> Array:
        """Where the rules ended an episode."""
        return np.asarray(self.dones & ~self.truncated)

    @property
    def steps(self) -> Array:
        """Each row's place in its episode, from 0."""
        return np.arange(len(self)) - np.searchsorted(self.episodes, self.episodes)

    @property
    def last_rows(self) -> Array:
        return np.flatnonzero(np.diff(self.episodes, append=-1))

    @property
    def leads_on(self) -> Array:
        """Where the row below carries on from this one."""
        after, below = flat(self.next_states)[:-1], flat(self.states)[1:]
        joins = np.isclose(after, below, rtol=ROUNDING, atol=0)
        is_unbroken = (np.diff(self.episodes) == 0) & ~self.dones[:-1]
        return np.append(joins.all(axis=1) & is_unbroken, False)

    @property
    def has_few_rewards(self) -> bool:
        return len(np.unique(self.rewards)) <= FEW_REWARDS

    @property
    def outcomes(self) -> Array:
        """A number for each kind of step: by whether it ends and, if they are few, by reward."""
        return kinds(self.endings, self.rewards) if self.has_few_rewards else kinds(self.endings)

    @property
    def questions(self) -> Array:
        """A number for each distinct pair of state and action."""
        return kinds(self.states, self.actions)


def flat(array: Array) -> Array:
    return array.reshape(len(array), int(np.prod(array.shape[1:])))


def kinds(*arrays: Array) -> Array:
    """Number the rows from 0, so that those which agree in all the arrays share a number."""
    table = np.hstack([flat(array) for array in arrays]) + 0.0  # -0.0 becomes 0.0
    rows = np.ascontiguousarray(table).view(f"V{table.shape[1] * table.itemsize}").ravel()
    return np.unique(rows, return_inverse=True)[1]


def are_whole(array: Array) -> Array:
    """For each column, whether it holds whole numbers only."""
    return np.asarray((flat(array) % 1 == 0).all(axis=0))
