"""Records random play in an environment."""

import numpy as np

from .model import Array
from .planners import HOLDS
from .recording import Recording
from .transitions import MAX_NUMBERS
from .world import World

LONGEST_EPISODE = 200
FEWEST_EPISODES = 20
ENDINGS_WANTED, SEARCH_STEPS = 10, 60_000
COLUMNS = ("states", "actions", "rewards", "next_states", "dones", "truncated")

Episode = list[tuple[Array, Array, float, Array, bool, bool]]


def collect(world: World, count: int, rng: np.random.Generator) -> Recording:
    """About `count` transitions, or fewer where states are very wide."""
    width = 2 * world.reset(0).size + world.actions.low.size + 4
    count = min(count, MAX_NUMBERS // 2 // width)
    longest = min(world.time_limit, LONGEST_EPISODE, max(count // FEWEST_EPISODES, 1))
    episodes: list[Episode] = []
    while count > 0:
        episodes.append(_play(world, longest, rng))
        count -= len(episodes[-1])
    if world.actions.are_discrete:
        episodes += _more_endings(world, ENDINGS_WANTED - sum(map(_ended, episodes)), rng)
    rows = [row for episode in episodes for row in episode]
    arrays = dict(zip(COLUMNS, map(np.array, zip(*rows, strict=True)), strict=True))
    arrays["episodes"] = np.repeat(np.arange(len(episodes)), list(map(len, episodes)))
    return Recording(arrays)


def _more_endings(world: World, wanted: int, rng: np.random.Generator) -> list[Episode]:
    """Random play seldom reaches a goal, and a model that has not seen one cannot plan for it."""
    found: list[Episode] = []
    steps = 0
    while len(found) < wanted and steps < SEARCH_STEPS:
        episode = _play(world, min(world.time_limit, LONGEST_EPISODE), rng)
        steps += len(episode)
        found += [episode] * _ended(episode)
    return found


def _play(world: World, longest: int, rng: np.random.Generator) -> Episode:
    """Some episodes keep to an action for a while if it has an effect, and so travel further."""
    episode: Episode = []
    state, hold = world.reset(int(rng.integers(2**31))), rng.choice(HOLDS)
    action = world.actions.sample(rng)
    for changes in rng.random(longest) < 1 / hold:
        after, reward, ended, truncated = world.step(action)
        truncated = not ended and (truncated or len(episode) + 1 == world.time_limit)
        episode.append((state, action, reward, after, ended, truncated))
        if ended or truncated:
            break
        if changes or np.array_equal(state, after):
            action = world.actions.sample(rng)
        state = after
    return episode


def _ended(episode: Episode) -> bool:
    return episode[-1][4]
