"""Calls a program's `Environment`, with arrays going in and coming out."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


@dataclass(frozen=True)
class Model:
    environment: Any

    def step(self, state: Array, action: Array) -> tuple[Array, float, bool]:
        self.environment.set_state(_argument(state))
        result = self.environment.step(_argument(action))
        if not isinstance(result, tuple | list) or len(result) != 3:
            raise TypeError("step must return three values: (next_state, reward, done).")
        after = np.array(result[0], np.float64)
        if after.size != state.size:
            raise ValueError(f"next_state has shape {after.shape}, but states have {state.shape}.")
        _, reward, done = result
        if done not in (False, True):
            raise TypeError(f"done must be True or False, not {done!r}.")
        reward = reward.item() if isinstance(reward, np.ndarray) else reward
        return after.reshape(state.shape), float(reward), bool(done)

    def predict(self, states: Array, actions: Array) -> tuple[Array, Array, Array]:
        """The next states, rewards and dones of separate transitions."""
        after, rewards, dones = zip(*map(self.step, states, actions), strict=True)
        return np.array(after), np.array(rewards), np.array(dones)

    def roll_out(self, states: Array, plans: Array) -> Array:
        """The states along each plan. Once the model ends an episode, its last state stands."""
        paths = np.empty((*plans.shape[:2], *states.shape[1:]))
        for state, plan, path in zip(states, plans, paths, strict=True):
            imagined = self.starting_at(state)
            for step, action in enumerate(plan):
                _, done = imagined.step(action)
                path[step:] = imagined.state
                if done:
                    break
        return paths

    def starting_at(self, state: Array) -> "Imagined":
        return Imagined(self, np.asarray(state))


class Imagined:
    """An episode in which the model is fed its own predictions."""

    def __init__(self, model: Model, start: Array) -> None:
        self._model = model
        self._start = self.state = start

    def restart(self) -> None:
        self.state = self._start

    def step(self, action: Array) -> tuple[float, bool]:
        after, reward, done = self._model.step(self.state, action)
        is_whole = self._start.dtype.kind == "i"
        self.state = np.rint(after).astype(np.int64) if is_whole else after
        return reward, done


def _argument(value: Array) -> Any:
    return value.copy() if value.ndim else value.item()
