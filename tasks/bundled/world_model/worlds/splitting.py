"""Deals whole episodes to the agents and to the held-out splits."""

from dataclasses import replace

import numpy as np

from .model import Array
from .transitions import Transitions
from .words import note

PUBLIC, UNUSED = "public", ""
HELD_OUT = ("search", "test", "validation")
DEAL = (PUBLIC, *HELD_OUT, PUBLIC)
FEWEST_EPISODES, FEWEST_ROWS = 3, 50
STRETCHES, GAP, FEWEST_ROWS_TO_CUT = 10, 8, 300
NEW_SHARE = 0.25


def split(rows: Transitions, rng: np.random.Generator) -> tuple[Array, list[str]]:
    """Return each row's part, and what the user should know. All are public if they are few."""
    episodes = len(rows.last_rows)
    if episodes >= FEWEST_EPISODES and len(rows) >= FEWEST_ROWS:
        parts, notes = _deal(rows, rng), []
    elif len(rows) >= FEWEST_ROWS_TO_CUT:
        stretches = replace(rows, episodes=np.arange(len(rows)) * STRETCHES // len(rows))
        parts = _deal(stretches, rng)
        # Or the last answer of one stretch would be the first state of the next.
        parts[(stretches.steps < GAP) & (stretches.episodes > 0)] = UNUSED
        notes = [note("stretches", episodes=episodes, count=STRETCHES)]
    else:
        return np.full(len(rows), PUBLIC), [note("too_small", rows=len(rows), episodes=episodes)]
    if (withheld := _to_withhold(rows, parts, rng)).any():
        parts[withheld] = UNUSED
        notes.append(note("withheld"))
    return parts, notes


def split_around(is_public: Array, rows: Transitions, rng: np.random.Generator) -> Array:
    """Where it is settled which episodes are public."""
    parts = np.full(len(rows), PUBLIC, np.array(DEAL).dtype)
    parts[~is_public] = _deal(rows[~is_public], rng, HELD_OUT)
    return parts


def _deal(rows: Transitions, rng: np.random.Generator, order: tuple[str, ...] = DEAL) -> Array:
    """At random, but one way of ending after another, so that every part gets some of each."""
    last = rows.last_rows
    outcomes = rows.outcomes[last]
    rarest_first = np.lexsort([rng.random(len(last)), outcomes, np.bincount(outcomes)[outcomes]])
    hands = np.resize(order, len(last))[np.argsort(rarest_first)]
    return np.repeat(hands, np.diff(last, prepend=-1))


def _to_withhold(rows: Transitions, parts: Array, rng: np.random.Generator) -> Array:
    """In a small world the public episodes answer every question, and a table of them would win.

    Only steps of the commonest kind are withheld, so that agents still see each rare rule.
    """
    questions, outcomes, is_public = rows.questions, rows.outcomes, parts == PUBLIC
    if np.mean(~np.isin(questions[parts == "search"], questions[is_public])) >= NEW_SHARE:
        return np.zeros(len(rows), bool)
    is_ordinary = outcomes == np.bincount(outcomes).argmax()
    asked = np.unique(questions[is_ordinary & (parts == "search")])
    chosen = rng.choice(asked, int(NEW_SHARE * len(asked)), replace=False)
    return np.asarray(is_public & np.isin(questions, chosen))
