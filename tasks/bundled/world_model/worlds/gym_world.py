"""An environment of Gymnasium's, which is imported only where one is named."""

import copy
import inspect
import re
import warnings
from collections.abc import Mapping
from importlib import import_module
from importlib.util import find_spec
from typing import Any, Self

import numpy as np

from atoll import Rejected

from .model import Array
from .planners import Actions
from .transitions import MAX_WIDTH
from .words import note, text
from .world import USUAL_TIME_LIMIT, Step

SUCCESSORS = {"CliffWalking-v0": "CliffWalking-v1", "Taxi-v3": "Taxi-v4", "Pusher-v4": "Pusher-v5"}
"""For the ids of the Code World Models Benchmark that no longer run."""
ON_MUJOCO = re.compile(
    r"(Ant|HalfCheetah|Hopper|Humanoid(Standup)?|Inverted(Double)?Pendulum|Pusher|Reacher|Swimmer"
    r"|Walker2d)(-v\d+)?"
)
NO_RULES = re.compile(
    r"^ *## (Version History|References|Information|Vectorized environment).*?(?=^ *## |\Z)",
    re.MULTILINE | re.DOTALL,
)
PLAIN = (bool, int, float, list, tuple, np.ndarray, np.generic, type(None))


def missing_packages(env: str) -> list[str]:
    if ON_MUJOCO.fullmatch(env) and not (find_spec("gymnasium") and find_spec("mujoco")):
        return ["gymnasium[mujoco]>=1.4"]
    return [] if find_spec("gymnasium") else ["gymnasium>=1.4"]


class GymWorld:
    def __init__(self, name: str, options: Mapping[str, Any]) -> None:
        self._gym: Any = import_module("gymnasium")
        self._name = SUCCESSORS.get(name, name)
        self.notes = [] if self._name == name else [note("successor", old=name, new=self._name)]
        self._spec = self._make(options).spec
        self.time_limit: int = self._spec.max_episode_steps or USUAL_TIME_LIMIT
        # Callers keep the time limit, so that a planner can step its copy for ever.
        self._env = self._make({**options, "max_episode_steps": -1, "disable_env_checker": True})
        self.actions = self._action_box()

    def describe(self) -> str:
        """Old versions have lost their documentation, so they get that of the newest."""
        spec, manual = self._spec, type(self._env.unwrapped).__doc__
        if not manual and (spec := self._newest()).id != self._spec.id:
            self.notes.append(note("borrowed_manual", env=self._spec.id, newest=spec.id))
            manual = self._gym.envs.registration.load_env_creator(spec.entry_point).__doc__
        return text(
            "gymnasium",
            env=self._spec.id,
            options=f", made with {self._spec.kwargs}" if self._spec.kwargs else "",
            documented=spec.id,
            manual=NO_RULES.sub("", inspect.cleandoc(manual or "It has none.")).strip(),
        )

    def state_space(self) -> tuple[int, int] | None:
        space = self._env.observation_space
        is_discrete = isinstance(space, self._gym.spaces.Discrete)
        return (int(space.start), int(space.n)) if is_discrete else None

    def reset(self, seed: int) -> Array:
        state = _as_array(self._env.reset(seed=seed)[0])
        if state.size > MAX_WIDTH:
            raise Rejected(f"params.env: a state must be at most {MAX_WIDTH:,} numbers.")
        return state

    def step(self, action: Array) -> Step:
        space = self._env.action_space
        given = np.asarray(action, space.dtype) if space.shape else action.item()
        state, reward, ended, truncated, _ = self._env.step(given)
        return Step(_as_array(state), float(reward), bool(ended), bool(truncated))

    def imitate(self, other: Self) -> None:
        ours, theirs = self._env.unwrapped, other._env.unwrapped
        if hasattr(theirs, "init_qpos"):
            import_module("mujoco").mj_copyData(ours.data, ours.model, theirs.data)
        else:
            state = {k: copy.copy(v) for k, v in vars(theirs).items() if isinstance(v, PLAIN)}
            vars(ours).update(state)

    def _make(self, options: Mapping[str, Any]) -> Any:
        try:
            with warnings.catch_warnings(action="ignore"):
                return self._gym.make(self._name, **options)
        except (self._gym.error.DependencyNotInstalled, ImportError) as error:
            raise Rejected(text("needs_package", env=self._name, error=error)) from None
        except (self._gym.error.Error, TypeError, ValueError, KeyError, AssertionError) as error:
            raise Rejected(f"params.env: Gymnasium cannot make {self._name!r}. {error}") from None

    def _newest(self) -> Any:
        family = (s for s in self._gym.registry.values() if s.name == self._spec.name)
        return max(family, key=lambda spec: spec.version or 0)

    def _action_box(self) -> Actions:
        space, spaces = self._env.action_space, self._gym.spaces
        if isinstance(space, spaces.Discrete):
            low, high = space.start, space.start + space.n - 1
        elif isinstance(space, spaces.MultiDiscrete):
            low, high = space.start, space.start + space.nvec - 1
        elif isinstance(space, spaces.MultiBinary):
            low, high = np.zeros(space.shape, int), np.ones(space.shape, int)
        elif isinstance(space, spaces.Box) and space.is_bounded():
            low, high = space.low, space.high
        else:
            raise Rejected(f"params.env: actions must be discrete or a bounded box, not {space}.")
        return Actions(_as_array(low), _as_array(high))


def _as_array(value: Any) -> Array:
    """The parts of a tuple or a dict are laid end to end."""
    if isinstance(value, tuple | dict):
        parts = value.values() if isinstance(value, dict) else value
        return np.concatenate([_as_array(part).ravel() for part in parts])
    array = np.asarray(value)
    if array.dtype.kind in "biuf":
        return array.astype(np.float64 if array.dtype.kind == "f" else np.int64)
    raise Rejected("params.env: a state must be made of numbers.")
