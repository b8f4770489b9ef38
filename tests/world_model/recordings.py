"""Small recorded systems, and the task's `prepare` without a sandbox."""

import io
from types import SimpleNamespace

import numpy as np

from atoll.tasks.bundled.world_model.worlds.preparing import prepare
from atoll.tasks.loader import load_task
from tests.world_model.models import model

DEFAULTS = load_task("world-model", []).spec.params
TANK = model("""
    level, heat = 0.9 * s[0] + a, s[1] + 0.5
    return [level, heat], -abs(level - 5), level > 7.5
""")


def tank(episodes=10, steps=30):
    """Episodes that end by overflowing, or are cut after `steps`."""
    rng, rows = np.random.default_rng(0), []
    for episode in range(episodes):
        state = rng.random(2)
        for step in range(1, steps + 1):
            action = int(rng.random() < (0.95 if episode % 2 else 0.3))
            after = np.array([0.9 * state[0] + action, state[1] + 0.5])
            ended, cut = after[0] > 7.5, step == steps and after[0] <= 7.5
            rows.append((state, action, -abs(after[0] - 5), after, ended or cut, cut, episode))
            state = after
            if ended:
                break
    names = ("states", "actions", "rewards", "next_states", "dones", "truncated", "episodes")
    return dict(zip(names, map(np.array, zip(*rows, strict=True)), strict=True))


def walks(paths):
    """Episodes that pass through these states, with nothing else to predict."""
    states = np.concatenate([path[:-1] for path in paths])
    nothing = np.zeros(len(states), int)
    return {
        **dict.fromkeys(("actions", "rewards", "dones"), nothing),
        "states": states,
        "next_states": np.concatenate([path[1:] for path in paths]),
        "episodes": np.repeat(range(len(paths)), [len(path) - 1 for path in paths]),
    }


def saved(folder, arrays, **changes):
    """A change to None takes an array out."""
    arrays = {name: array for name, array in (arrays | changes).items() if array is not None}
    np.savez(folder / "steps.npz", **arrays)
    return folder / "steps.npz"


def prepared(**params):
    params = {k: str(v) if k in ("data", "description") else v for k, v in params.items()}
    return prepare(SimpleNamespace(params=DEFAULTS | params, description=""))


def public_rows(files):
    return dict(np.load(io.BytesIO(files["public_episodes.npz"])))


def all_rows(changes):
    return dict(np.load(io.BytesIO(changes["private"]["held_out/rows.npz"])))
