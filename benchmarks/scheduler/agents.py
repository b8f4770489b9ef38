"""A simulated agent: one idea, worked toward its ceiling by hit and miss."""

from copy import copy
from dataclasses import dataclass
from math import inf
from random import Random

from benchmarks.scheduler.landscapes import Landscape

OPENING = (0.2, 0.6)  # share of its ceiling that an idea's first working commit reaches
SETBACK = 0.2  # a miss is up to this share worse than the agent's best
LESSON = 0.1  # each miss removes this share of the chance of missing again
ESCAPE = 0.5  # chance that a stuck agent's fork, told what its siblings tried, gets unstuck
SLOW_SHARE, SLOW_CEILING = 0.3, 1.5  # how many ideas are slow starters, and how much better


@dataclass(slots=True)
class Agent:
    ceiling: float
    ramp: int
    quality: float = 0.0
    """True quality of the commit that it builds on: the one that looked best to it."""
    score: float = -inf
    turns: int = 0
    misses: int = 0
    stuck: bool = False
    offer: "Agent | None" = None

    @classmethod
    def with_new_idea(cls, landscape: Landscape, rng: Random) -> "Agent":
        ceiling = rng.lognormvariate(0, landscape.spread)
        if landscape.ramp and rng.random() < SLOW_SHARE:
            return cls(ceiling * SLOW_CEILING, landscape.ramp)
        return cls(ceiling, 1)

    def work(
        self, landscape: Landscape, rng: Random, rethink: bool
    ) -> tuple["Agent", float | None, float | None]:
        """Take a turn. Return the agent after it, and its commit's true quality and score."""
        if self.offer and self.offer.score > self.score and rng.random() < landscape.adoption:
            agent = copy(self.offer)
            agent.stuck = False
        else:
            agent = copy(self)
        agent.offer = None
        agent.turns += 1
        if rethink and rng.random() < ESCAPE:
            agent.stuck = False
        if rng.random() < landscape.failure:
            return agent, None, None
        quality = agent._attempt(landscape, rng)
        score = quality + rng.gauss(0, landscape.noise)
        if score > agent.score:
            agent.quality, agent.score, agent.misses = quality, score, 0
        else:
            agent.misses += 1
        agent.stuck |= rng.random() < landscape.stall
        return agent, quality, score

    def _attempt(self, landscape: Landscape, rng: Random) -> float:
        within_reach = self.ceiling * min(1, self.turns / self.ramp)
        if self.score == -inf:
            return within_reach * rng.uniform(*OPENING)
        if self.stuck or rng.random() < (1 - landscape.hit) * (1 - LESSON) ** self.misses:
            return self.quality * (1 - rng.uniform(0, SETBACK))
        return self.quality + (within_reach - self.quality) * rng.uniform(0, 2 * landscape.pace)
