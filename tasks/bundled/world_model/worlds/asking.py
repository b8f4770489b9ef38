"""Puts transitions to the program, in an order that gives no answer away.

One step's answer is the next step's state. So a message holds at most one step of an episode, and
steps go out in order of time: no process knows an answer before it has been predicted. They also
go to several processes in turn, so that none is told the answer afterwards and learns from it.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from atoll import Candidate, Rejected

from .metric import Predictions, Scale
from .model import Array
from .transitions import Transitions

PROCESSES = 8
HORIZON = 10
"""Of drift, in steps."""
ROLL_OUT_EVERY = 20
LONGEST_CALL_SECONDS = 300
"""Or a model that hangs could hold `report` for all the hours that planning may take."""


def predict_public(candidate: Candidate, rows: Transitions) -> Predictions:
    with candidate.public():
        return _predict(candidate, rows.states, rows.actions)


def predict_hidden(candidate: Candidate, rows: Transitions) -> Predictions:
    count = len(rows)
    predicted = Predictions(np.empty(rows.states.shape), np.empty(count), np.empty(count, bool))
    processes = [candidate.spawn() for _ in range(PROCESSES)]
    for step, wave in enumerate(_waves(rows.steps)):
        answers = _predict(processes[step % PROCESSES], rows.states[wave], rows.actions[wave])
        for column, answer in zip(predicted, answers, strict=True):
            column[wave] = answer
    for process in processes:
        process.restart()
    return predicted


def drift(candidate: Candidate, rows: Transitions, scale: Scale) -> list[float | None]:
    """The error after 1, 2 and more steps in which the model is fed its own predictions."""
    starts = np.flatnonzero(rows.steps % ROLL_OUT_EVERY == 0)
    spans = np.minimum(starts[:, None] + np.arange(HORIZON), len(rows) - 1)
    is_reached = np.insert(rows.leads_on[spans[:, :-1]], 0, True, axis=1).cumprod(axis=1) > 0
    spans = np.where(is_reached, spans, starts[:, None])
    paths = np.empty((*spans.shape, *rows.states.shape[1:]))
    process = candidate.spawn()
    for wave in _waves(rows.steps[starts]):
        reply = _call(process, "roll_out", rows.states[starts[wave]], rows.actions[spans[wave]])
        paths[wave] = checked(reply, paths[wave].shape)
    process.restart()
    counted = (is_reached & ~rows.endings[spans]).T
    return [
        scale.error(paths[among, step], rows.next_states[spans[among, step]])
        for step, among in enumerate(counted)
        if among.any()
    ]


def checked(reply: Any, shape: tuple[int, ...]) -> Array:
    """The harness checks too, but the program can change the harness."""
    if not isinstance(reply, np.ndarray) or reply.shape != shape or reply.dtype.kind not in "bif":
        raise Rejected("The program's predictions are not numbers of the right shape.")
    return reply


def _predict(candidate: Candidate, states: Array, actions: Array) -> Predictions:
    reply = _call(candidate, "predict", states, actions)
    answers = reply if isinstance(reply, tuple) and len(reply) == 3 else (None,) * 3
    after, rewards, dones = map(checked, answers, [states.shape, *[states.shape[:1]] * 2])
    return Predictions(after, rewards, dones != 0)


def _call(candidate: Candidate, name: str, states: Array, actions: Array) -> Any:
    with candidate.time_limit(LONGEST_CALL_SECONDS):
        return candidate.call(name, states, actions)


def _waves(steps: Array) -> Iterator[Array]:
    """The rows of each step in turn. They are shuffled, as files often sort episodes by result."""
    order = np.lexsort([np.random.default_rng(0).random(len(steps)), steps])
    return iter(np.split(order, np.flatnonzero(np.diff(steps[order])) + 1))
