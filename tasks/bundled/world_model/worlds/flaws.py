"""Rows that cannot be scored fairly, and reasons why no model may reach 1."""

import zlib

import numpy as np

from atoll import Rejected

from .model import Array
from .transitions import Transitions, are_whole, kinds
from .words import note

BENCHMARK_FILES = {
    0x9591BB8F: "Ant-v4",
    0x9F49C4F4: "Blackjack-v1",
    0x67092432: "HalfCheetah-v4",
    0x6B2496CB: "Hopper-v4",
    0xA6C13D38: "InvertedDoublePendulum-v4",
    0x714BB6AC: "InvertedPendulum-v4",
    0xCFFBA3C7: "Pusher-v4",
    0x269332C6: "Reacher-v4",
    0xC1C7FDB3: "Swimmer-v4",
    0xCDDF5755: "Walker2d-v4",
}
"""Flawed recordings of the Code World Models Benchmark, by the CRC-32 of actions and states."""
CLIPPED_VELOCITIES = ("Hopper", "Walker2d")
MOST_OUT_OF_ORDER = 0.2


def examine(rows: Transitions, env: str | None) -> tuple[Array, list[str]]:
    """Return which rows are fit to use, and what the user should know."""
    content = b"".join(array.astype("<f4").tobytes() for array in (rows.actions, rows.states))
    recorded_in = BENCHMARK_FILES.get(zlib.crc32(content))
    family = (recorded_in or env or "").partition("-")[0]
    is_usable, notes = ~_given_away(rows), []
    if np.mean(~is_usable) > MOST_OUT_OF_ORDER:
        raise Rejected(note("out_of_order"))
    if not is_usable.all():
        notes.append(note("given_away", count=np.sum(~is_usable)))
    if recorded_in and recorded_in.endswith("-v4"):
        is_usable &= rows.steps > 0
        notes.append(note("first_rows", env=recorded_in))
    if family in CLIPPED_VELOCITIES:
        notes.append(note("clipped", env=family))
    if family == "Blackjack" or _is_random(rows):
        notes.append(note("random"))
    return is_usable, notes


def _given_away(rows: Transitions) -> Array:
    """Where a row's answer is the state of just one row, which is not a later one of its episode.

    Whole-numbered states recur by chance, so among them a match says nothing.
    """
    if are_whole(rows.states).all():
        return np.zeros(len(rows), bool)
    before, after = np.split(kinds(np.concatenate([rows.states, rows.next_states])), 2)
    holder = np.zeros(2 * len(rows), int)
    holder[before] = here = np.arange(len(rows))
    is_unique = np.bincount(before, minlength=len(holder))[after] == 1
    is_ahead = (holder[after] >= here) & (rows.episodes[holder[after]] == rows.episodes)
    return np.asarray(is_unique & ~is_ahead & ~rows.endings)


def _is_random(rows: Transitions) -> bool:
    """Whether the same state and action ever led to different things."""
    going_on = rows[~rows.dones]
    answers = kinds(going_on.questions, going_on.next_states, going_on.rewards)
    return len(set(answers)) > len(set(going_on.questions))
