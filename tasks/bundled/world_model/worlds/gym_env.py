"""The learned model as a Gymnasium environment. Keep model.py and gym_env.json beside this file.

    env = gymnasium.make("gym_env:WorldModel-v0")

It runs model.py in your own process, outside any sandbox, so read that first.
"""

import json
import random
import runpy
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

HERE = Path(__file__).parent
FACTS = json.loads((HERE / "gym_env.json").read_bytes())
BOUND = 10**15


class WorldModel(gymnasium.Env[Any, Any]):
    """Episodes start where a recorded one did, or at `options["state"]`."""

    def __init__(self) -> None:
        program = runpy.run_path(str(HERE / "model.py"))
        self._model = program["Environment"]()
        self._draws = "random" in (HERE / "model.py").read_text(encoding="utf-8")
        self._starts = np.array(FACTS["starts"])
        self._state = self._starts[0]
        self._low, self._high = -BOUND, BOUND
        if FACTS["state_space"]:
            first, count = FACTS["state_space"]
            self._low, self._high = first, first + count - 1
            self.observation_space = spaces.Discrete(count, start=first)
        else:
            shape = self._state.shape or (1,)
            self.observation_space = spaces.Box(-BOUND, BOUND, shape, self._starts.dtype.type)
        self._action, high = np.array(FACTS["action_low"]), np.array(FACTS["action_high"])
        self.action_space = _action_space(self._action, high)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        if self._draws and seed is not None:
            # A model has no seed of its own, and draws from the global generators.
            random.seed(seed)
            np.random.seed(seed % 2**32)
        start = (options or {}).get("state", self.np_random.choice(self._starts))
        return self._enter(start), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self._model.set_state(_like(self._state, self._state))
        state, reward, done = self._model.step(_like(self._action, action))
        return self._enter(state), float(np.asarray(reward).item()), bool(done), False, {}

    def _enter(self, state: Any) -> Any:
        values = np.clip(np.array(state, np.float64), self._low, self._high)
        values = np.rint(values) if self._starts.dtype.kind == "i" else values
        self._state = np.asarray(values, self._starts.dtype).reshape(self._starts.shape[1:])
        return self._state.item() if FACTS["state_space"] else np.array(self._state, ndmin=1)


def _action_space(low: Any, high: Any) -> spaces.Space[Any]:
    if low.dtype.kind != "i":
        return spaces.Box(np.atleast_1d(low), np.atleast_1d(high), dtype=np.float64)
    if low.ndim:
        return spaces.MultiDiscrete(high - low + 1, start=low)
    return spaces.Discrete(int(high - low + 1), start=int(low))


def _like(example: Any, value: Any) -> Any:
    """As the model was given it during the search: a new array, or a plain number."""
    array = np.array(value, example.dtype).reshape(example.shape)
    return array if array.ndim else array.item()


gymnasium.register(
    "WorldModel-v0", lambda **options: WorldModel(), max_episode_steps=FACTS["time_limit"]
)
