"""Plays the real environment by plans made with the model, with the truth, and at random."""

import inspect
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from threading import Timer
from typing import NamedTuple, TypeAlias

import numpy as np

from atoll import Candidate, CandidateError, Rejected

from .asking import checked
from .model import Array
from .planners import Actions, Cem, Mcts, planner_for
from .settings import Settings
from .words import listed
from .world import World

Policy: TypeAlias = Callable[[Array], Array]
"""From a state to the next few actions."""

MAX_CHOICES = 1000
MAX_OPTION = 10_000
PROGRESS_SECONDS = 5
PROBED_STEPS = 20


class Returns(NamedTuple):
    model: float
    true: float
    """NaN where the simulator cannot be copied."""
    random: float


def check_planner(actions: Actions, settings: Settings) -> None:
    if (
        actions.are_discrete
        and math.prod(actions.high.ravel() - actions.low.ravel() + 1.0) > MAX_CHOICES
    ):
        raise Rejected(f"params.plan: MCTS takes at most {MAX_CHOICES:,} different actions.")
    _, _, *options = inspect.signature(Mcts if actions.are_discrete else Cem).parameters.values()
    kinds = {option.name: option.annotation for option in options}
    for name, value in settings.planner.items():
        if name not in kinds:
            raise Rejected(f"params.planner: {name!r} is none of {listed(kinds)}.")
        if type(value) not in (int, kinds[name]) or not 0 < value <= MAX_OPTION:
            number = "whole number" if kinds[name] is int else "number"
            raise Rejected(
                f"params.planner.{name} must be a {number} above 0, up to {MAX_OPTION:,}."
            )


@dataclass
class Copy:
    """The real simulator, for a planner to try actions in."""

    real: World
    spare: World

    def restart(self) -> None:
        self.spare.imitate(self.real)

    def step(self, action: Array) -> tuple[float, bool]:
        step = self.spare.step(action)
        return step.reward, step.ended

    def is_faithful(self) -> bool:
        """Whether it goes back to where the real one is. Both have the same luck meanwhile."""
        rng = np.random.default_rng(0)
        moves = [self.real.actions.sample(rng) for _ in range(PROBED_STEPS)]
        for seed, move in enumerate(moves):
            self.real.reset(seed)
            self.spare.reset(seed)
            if self.real.step(move).ended | self.spare.step(moves[seed - 1]).ended:
                continue
            self.restart()
            if not np.allclose(self.real.step(move).state, self.spare.step(move).state):
                return False
        return True


class Arena:
    """Raises TimeoutError once `plan_minutes` are up."""

    def __init__(
        self, new_world: Callable[[], World], settings: Settings, progress: Callable[[str], None]
    ) -> None:
        self._world, self._settings, self._progress = new_world(), settings, progress
        self._copy = Copy(self._world, new_world())
        self._steps = settings.plan_steps or self._world.time_limit
        self._shown = time.monotonic()
        self._deadline = self._shown + 60 * settings.plan_minutes

    def episodes(self, candidate: Candidate) -> Iterator[Returns]:
        # One alarm for a model that hangs: a time limit on each call costs as much as a search.
        alarm = Timer(self._deadline - time.monotonic() + PROGRESS_SECONDS, candidate.restart)
        alarm.start()
        try:
            yield from self._episodes(candidate)
        except CandidateError:
            if time.monotonic() > self._deadline:
                raise TimeoutError from None
            raise
        finally:
            alarm.cancel()

    def _episodes(self, candidate: Candidate) -> Iterator[Returns]:
        """All three players of an episode have the same start."""
        count, can_copy = self._settings.plan_episodes, self._copy.is_faithful()
        seeds = np.random.default_rng([self._settings.seed, 1]).integers(2**31, size=count)
        for number, seed in enumerate(seeds.tolist(), 1):
            label = f"Planning, episode {number} of {count}"
            self._show(label)
            yield Returns(
                self.play(self.with_model(candidate, seed), seed, f"{label}, with the model"),
                self.play(self._with_truth(seed), seed, f"{label}, with the real simulator")
                if can_copy
                else math.nan,
                self.play(self._at_random(seed), seed, f"{label}, at random"),
            )

    def play(self, policy: Policy, seed: int, label: str) -> float:
        state, total = self._world.reset(seed), 0.0
        planned: list[Array] = []
        for count in range(self._steps):
            if time.monotonic() > self._deadline:
                raise TimeoutError
            if time.monotonic() > self._shown + PROGRESS_SECONDS:
                self._show(f"{label}: step {count} of {self._steps}")
            planned = planned or list(policy(state))
            state, reward, ended, truncated = self._world.step(planned.pop(0))
            total += reward
            if ended or truncated:
                break
        return total

    def with_model(self, candidate: Candidate, seed: int) -> Policy:
        """The planner runs beside the model, so a whole search costs one message."""
        low, high = actions = self._world.actions
        player = candidate.new("Player", tuple(actions), self._settings.planner, planner_seed(seed))

        def policy(state: Array) -> Array:
            reply = player.call("plan", state)
            count = len(reply) if isinstance(reply, np.ndarray) and reply.ndim else 1
            plan = np.nan_to_num(checked(reply, (max(count, 1), *low.shape)))
            return plan.clip(low, high).astype(low.dtype)

        return policy

    def _with_truth(self, seed: int) -> Policy:
        planner = planner_for(self._world.actions, self._settings.planner, planner_seed(seed))
        return lambda state: planner.plan(self._copy)

    def _at_random(self, seed: int) -> Policy:
        rng = np.random.default_rng(planner_seed(seed))
        return lambda state: self._world.actions.sample(rng)[None]

    def _show(self, line: str) -> None:
        self._shown = time.monotonic()
        self._progress(line)


def planner_seed(seed: int) -> int:
    """The episode's own would draw the same numbers as the environment does."""
    return int(np.random.default_rng([seed, 1]).integers(2**31))
