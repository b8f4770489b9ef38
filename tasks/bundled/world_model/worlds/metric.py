"""How good predictions are: by our measure, and by that of the GIF-MCTS paper."""

from itertools import product
from typing import NamedTuple

import numpy as np

from .model import Array
from .transitions import ROUNDING, Transitions, are_whole, flat, kinds

NEAR_MISS_CREDIT = 0.5
WORST_ERROR = 1e6
PAPER_TOLERANCE = 1e-5
MOST_STEPS_IN_A_DEVIATION = 100
"""Or in a slow system a whole step would be within the tolerance, and doing nothing would match."""
ROUNDED_DECIMALS = range(3, 9)
LAST_DIGIT_SLACK = 5
"""A true model's inputs were rounded too, and a step may magnify that."""


class Predictions(NamedTuple):
    next_states: Array
    rewards: Array
    dones: Array


class Marks(NamedTuple):
    """For each transition, credit from 0 to 1. What is not compared has full credit."""

    entries: Array
    """With a column for each entry of the state."""
    state: Array
    reward: Array
    done: Array
    total: Array


class Scale:
    """What counts as a match, and as far, for each column of some recorded values."""

    def __init__(self, values: Array, changes: Array, tolerance: float) -> None:
        """`changes` says by how much doing nothing misses."""
        deviation, moves = flat(values).std(axis=0), np.abs(flat(changes))
        step = moves.sum(axis=0) / np.count_nonzero(moves, axis=0).clip(1)
        asked = tolerance * np.minimum(deviation, MOST_STEPS_IN_A_DEVIATION * step)
        unknowable = np.minimum(LAST_DIGIT_SLACK * _last_digit(values), step / 10)
        self._is_whole = are_whole(values)
        self._allowed = np.maximum(asked, unknowable) + ROUNDING**2
        self._unit = np.where(deviation > ROUNDING**2, deviation, 1)

    def matches(self, values: Array, true: Array) -> Array:
        allowed = np.where(self._is_whole, ROUNDING, self._allowed + ROUNDING * np.abs(flat(true)))
        return np.asarray(_distance(values, true) <= allowed)

    def credit(self, values: Array, true: Array, idle: Array) -> Array:
        """A miss earns by how much nearer it is than `idle`. Whole numbers may be mere codes."""
        miss, idle_miss = _distance(values, true), _distance(idle, true)
        is_near = (miss < idle_miss) & ~self._is_whole
        share = np.divide(miss, idle_miss, out=np.ones_like(miss), where=is_near)
        return np.where(self.matches(values, true), 1, NEAR_MISS_CREDIT * (1 - share))

    def error(self, values: Array, true: Array) -> float | None:
        """The mean distance, in standard deviations."""
        distances = np.minimum(_distance(values, true), WORST_ERROR * self._unit) / self._unit
        return float(distances.mean()) if len(true) else None


class Judge:
    def __init__(self, recorded: Transitions, tolerance: float) -> None:
        before, after, rewards = recorded.states, recorded.next_states, recorded.rewards
        values, counts = np.unique(rewards if recorded.has_few_rewards else 0.0, return_counts=True)
        self._usual_rewards, self._idle_reward = values, values[counts.argmax()]
        self.states = Scale(np.concatenate([before, after]), after - before, tolerance)
        self.rewards = Scale(rewards, rewards - self._idle_reward, tolerance)

    def doing_nothing(self, rows: Transitions) -> Predictions:
        """The state stays, nothing ends, and the reward is the usual one or else 0."""
        return _constant(rows, self._idle_reward, done=False)

    def best_guess(self, rows: Transitions, is_new: Array) -> float:
        """The most that a constant reward and done can score. Rare outcomes weigh much."""
        guesses = product(self._usual_rewards, (False, True))
        return max(self.accuracy(rows, _constant(rows, *guess), is_new) for guess in guesses)

    def mark(self, rows: Transitions, predicted: Predictions) -> Marks:
        idle, endings = self.doing_nothing(rows), rows.endings
        entries = self.states.credit(predicted.next_states, rows.next_states, idle.next_states)
        entries[endings] = 1
        # On a board where one piece moves, the cells that stay put are no achievement.
        in_play = (entries < 1) | ~self.states.matches(rows.states, rows.next_states)
        state = 1 - (1 - entries).sum(axis=1) / in_play.sum(axis=1).clip(1)
        reward = self.rewards.credit(predicted.rewards, rows.rewards, idle.rewards)[:, 0]
        # A record does not tell whether the rules also ended the episode at its time limit.
        done = ((predicted.dones == endings) | rows.truncated).astype(float)
        total = np.where(endings, (reward + done) / 2, (state + reward + done) / 3)
        return Marks(entries, state, reward, done, total)

    def accuracy(self, rows: Transitions, predicted: Predictions, is_new: Array) -> float:
        """Half is for all the rows, and half for those that no public row answers."""
        total, outcomes = self.mark(rows, predicted).total, rows.outcomes
        halves = [np.ones(len(rows), bool), *([is_new] if is_new.any() else [])]
        return float(np.mean([_balanced(total[half], outcomes[half]) for half in halves]))

    def errors(self, rows: Transitions, predicted: Predictions) -> dict[str, float | None]:
        going_on = ~rows.endings
        return {
            "error": self.states.error(predicted.next_states[going_on], rows.next_states[going_on]),
            "reward_error": self.rewards.error(predicted.rewards, rows.rewards),
        }


def paper_accuracy(rows: Transitions, predicted: Predictions) -> float:
    """Rewards must equal their float32 records exactly, and time limits count as endings."""
    true = flat(rows.next_states)
    allowed = 0 if true.dtype.kind == "i" else PAPER_TOLERANCE * (1 + np.abs(true))
    state = (_distance(predicted.next_states, true) <= allowed).mean(axis=1)
    rewards = rows.rewards.astype(np.float32).astype(np.float64)
    others = (predicted.rewards == rewards).astype(float) + (predicted.dones == rows.dones)
    return _balanced(np.where(rows.dones, others / 2, (state + others) / 3), kinds(rewards))


def _constant(rows: Transitions, reward: float, done: bool) -> Predictions:
    return Predictions(rows.states, np.full(len(rows), reward), np.full(len(rows), done))


def _last_digit(values: Array) -> Array:
    """For each column, the place that it was rounded to. Coarse values are taken to be exact."""
    columns = flat(values)
    places = np.zeros(columns.shape[1])
    for decimals in reversed(range(ROUNDED_DECIMALS.stop)):
        is_rounded = (columns.round(decimals) == columns).all(axis=0)
        places[is_rounded] = 10.0**-decimals if decimals in ROUNDED_DECIMALS else 0
    return places


def _balanced(values: Array, groups: Array) -> float:
    """The mean of the groups' means."""
    counts = np.bincount(groups)
    return float(np.mean(np.bincount(groups, values)[counts > 0] / counts[counts > 0]))


def _distance(values: Array, true: Array) -> Array:
    """NaN is infinitely far."""
    distance = np.abs(flat(values) - flat(true).astype(np.float64))
    return np.where(np.isnan(distance), np.inf, distance)
