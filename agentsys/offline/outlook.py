"""What the trials in sight say: which count now, which leads, and whether it has stalled."""

import math
from collections.abc import Sequence
from itertools import takewhile
from random import Random

from atoll.agentsys.models.interface import Situation, Trial
from atoll.agentsys.offline.genome import Genome, genome, short_number

SETTLED = 22
"""Trials after which a line has had time to find an optimum of its own."""


def fitness(trial: Trial) -> float:
    return -math.inf if trial.fitness is None else trial.fitness


class Outlook:
    def __init__(self, situation: Situation, rng: Random) -> None:
        best, recent = situation.best, situation.recent
        self.line = [*recent] if any(trial.id == best.id for trial in recent) else [best, *recent]
        self.last = self.line[-1]
        self.in_sight = [*situation.offers, *self.line]
        self._genomes = {trial.id: genome(trial.program) for trial in self.in_sight}
        self._now = max(self._genomes)

        # A few numbers soon settle in a local optimum, so lines are kept from sharing the first.
        self._is_small = self.genome(best).is_small
        self._excursion = self._find_excursion(best, recent, rng) if self._is_small else []
        is_apart = self._excursion or (self._is_small and len(self.line) <= SETTLED)
        self.own = self._excursion or self.line
        self.offers = [] if is_apart else situation.offers
        self.trials = [*self.offers, *self.own]

        # Moving on to an equal now and then crosses plateaus.
        among = self.trials[::-1] if rng.random() < 0.3 else [*self.own, *self.offers]
        self.leader = max(among, key=lambda trial: (fitness(trial), -self.genome(trial).size))

    def genome(self, trial: Trial) -> Genome:
        return self._genomes[trial.id]

    def is_migrant(self, trial: Trial) -> bool:
        return all(trial.id != own.id for own in self.line)

    def chance_of_being_first(self) -> float:
        """How likely it is that no fork, which begins at a line's best, has had this turn."""
        if self.last is not max(self.line, key=fitness):
            return 0.95
        return 0.1 if self._now - self.last.id > 6 else 0.65

    def is_early(self) -> bool:
        return self._now < SETTLED

    def has_stalled(self) -> bool:
        """Whether tuning the leader's numbers has stopped paying."""
        wait = min(SETTLED, 6 * len(self.genome(self.leader).free))
        # A line that is forked again and again forgets its misses, but their ids are skipped.
        old = [trial for trial in self.own if self._now - trial.id > 3 * wait]
        earlier = max(map(fitness, [*self.own[: -wait or None], *old]), default=-math.inf)
        return fitness(self.leader) - earlier <= 0.02 * abs(earlier) < math.inf

    def may_start_afresh(self) -> bool:
        return self._is_small and not self._excursion and len(self.line) > SETTLED

    def is_stepped(self) -> bool:
        """Whether unlike programs score exactly alike, as when only a ranking matters."""
        scores = [trial.fitness for trial in self.line if trial.fitness is not None]
        return len(scores) - len(set(scores)) >= 4

    def _find_excursion(self, best: Trial, recent: Sequence[Trial], rng: Random) -> list[Trial]:
        """Return the trials since a fresh start, which is known by its new, round numbers."""
        home = set(self.genome(best).free_values)
        away = [*takewhile(lambda t: home.isdisjoint(self.genome(t).free_values), recent[::-1])]
        for index, trial in reversed(list(enumerate(away))):
            values = self.genome(trial).free_values
            if values and trial.fitness is not None and all(v == short_number(v) for v in values):
                return away[index::-1]
        # Once the start is out of sight, the excursion ends by chance.
        goes_on = len(away) == len(recent) > SETTLED and rng.random() > 0.02
        return away[::-1] if goes_on else []
