"""What a file of transitions holds, before it is checked."""

from dataclasses import dataclass, field

from .model import Array

REQUIRED = ("states", "next_states", "actions", "rewards", "dones")
SPELLINGS = {
    "states": ("state", "observation", "obs"),
    "next_states": ("next_state", "next_observation", "next_obs", "obs_next", "new_obs"),
    "actions": ("action", "act"),
    "rewards": ("reward", "rew"),
    "dones": ("done", "terminated", "terminal", "termination"),
    "truncated": ("truncated", "truncation", "timeout"),
    "episodes": ("episode", "episode_id", "eps_id"),
}


class BadData(Exception):
    """Its text follows the name of the file."""


@dataclass(frozen=True)
class Recording:
    arrays: dict[str, Array]
    """By the keys of `SPELLINGS`."""
    labels: dict[str, list[str]] = field(default_factory=dict)
    """A table's names for the entries of `states` and `actions`."""
    notes: list[str] = field(default_factory=list)


def roles_among(names: list[str]) -> dict[str, int]:
    """Where each array is among a file's names. Of two spellings, the earlier one counts."""
    return {
        role: names.index(name)
        for role, spellings in SPELLINGS.items()
        for spelling in reversed(spellings)
        for name in (spelling, f"{spelling}s")
        if name in names
    }
