"""Which program to change next, and which kind of change to try."""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import takewhile
from random import Random

import numpy as np

from atoll.agentsys.models.interface import Situation, Trial
from atoll.agentsys.offline.genome import Genome, Mutant, genome
from atoll.agentsys.offline.rewriting import Rewriter
from atoll.agentsys.offline.tuning import Landscape, Step

ATTEMPTS = 60

_TUNINGS: dict[Callable[[Landscape], Step | None], float] = {
    Landscape.probe: 4,
    Landscape.nudge_row: 4,
    Landscape.stretch: 0.5,
    Landscape.reorder: 4,
    Landscape.carry_on: 1,
    Landscape.fit_quadratic: 4,
}
_REWRITES: dict[Callable[[Rewriter], Mutant | None], float] = {
    Rewriter.swap_operator: 2,
    Rewriter.swap_function: 1,
    Rewriter.add_term: 5,
    Rewriter.wrap: 1.5,
    Rewriter.substitute: 1,
    Rewriter.prune: 1.5,
}


def propose(situation: Situation, rng: Random) -> Mutant | None:
    """Return a program that is none of those in sight, or None if nothing can be changed."""
    # Wild scores overflow; a step that is not finite is dropped.
    with np.errstate(all="ignore"):
        return _Search(situation, rng).propose()


class _Search:
    def __init__(self, situation: Situation, rng: Random) -> None:
        self._rng = rng
        self._offers = situation.offers
        self._recent = situation.recent
        older = [] if situation.best.id in {t.id for t in self._recent} else [situation.best]
        self._own = [*older, *self._recent]
        self._trials = [*self._offers, *self._own]
        self._genomes = {trial.id: genome(trial.program) for trial in self._trials}
        # Moving on to an equal now and then crosses plateaus.
        among = self._trials[::-1] if rng.random() < 0.3 else [situation.best, *self._trials]
        self._leader = max(among, key=lambda t: (_fitness(t), -self._genome(t).size))

    def propose(self) -> Mutant | None:
        if not self._genome(self._leader).sources:
            return None
        seen = [trial.program for trial in self._trials]
        moves = [self._follow, self._tune_challenger, self._graft, *[self._explore] * ATTEMPTS]
        for move in [*moves, *[self._improvise] * 10]:
            mutant = move()
            if mutant and mutant.program not in seen:
                return mutant
        return None

    def _follow(self) -> Mutant | None:
        if not self._recent or self._rng.random() < 0.1:
            return None
        last = self._recent[-1]
        return self._tune(last, Landscape.follow, self._own_and_older_offers(last))

    def _tune_challenger(self) -> Mutant | None:
        """Give a new form a few turns to tune its numbers, as it seldom wins untuned."""
        leader = self._genome(self._leader)
        last = self._genome(self._own[-1])
        if last.is_kin(leader) or not last.weights.any():
            return None
        streak = list(takewhile(lambda t: last.is_kin(self._genome(t)), reversed(self._recent)))
        if not streak or streak[-1].fitness in (None, self._leader.fitness):
            return None
        champion = max(streak, key=_fitness)
        fresh = _fresh_sites(self._genome(champion), leader)
        if len(streak) == 1 and fresh:
            return self._tune(champion, lambda landscape: landscape.probe(fresh))
        gap, first_gap = (_fitness(self._leader) - _fitness(t) for t in (champion, streak[-1]))
        hopeful = len(streak) == 1 or gap < first_gap * 0.5 ** (len(streak) / 2)
        if hopeful and self._rng.random() < (0.3 if len(streak) == 1 else 0.7):
            return self._tune(champion, self._draw(_TUNINGS))
        return None

    def _graft(self) -> Mutant | None:
        return self._tune(self._leader, Landscape.graft) if self._is_migrant(self._leader) else None

    def _explore(self) -> Mutant | None:
        base = self._genome(self._leader)
        if self._rng.random() >= self._rewrite_share(base):
            return self._tune(self._leader, self._draw(_TUNINGS))
        rewriter = Rewriter(base, self._rng)
        if self._offers and not self._is_migrant(self._leader) and self._rng.random() < 0.2:
            offer = self._rng.choice(self._offers)
            return self._credit(rewriter.cross(self._genome(offer)), offer)
        return self._credit(self._draw(_REWRITES)(rewriter), self._leader)

    def _improvise(self) -> Mutant | None:
        base = self._rng.choice([self._leader, self._own[-1]])
        return self._credit(Rewriter(self._genome(base), self._rng).improvise(), base)

    def _rewrite_share(self, base: Genome) -> float:
        """Change the form more often where there are few numbers, or they have stopped paying."""
        numbers = float(base.weights.sum())
        if not numbers:
            return 1
        top = _fitness(self._leader)
        earlier = max(map(_fitness, self._own[:-16]), default=-math.inf)
        stalled = top - earlier <= 0.02 * abs(top)
        return (0.7 if stalled else 0.15) / (1 + (numbers / 14) ** 2)

    def _tune(
        self,
        base: Trial,
        move: Callable[[Landscape], Step | None],
        trials: list[Trial] | None = None,
    ) -> Mutant | None:
        start = self._genome(base)
        if not start.weights.any():
            return None
        pairs = [(self._genome(trial), _fitness(trial)) for trial in trials or self._trials]
        step = move(Landscape(start, [pair for pair in pairs if start.is_kin(pair[0])], self._rng))
        return self._credit(start.with_values(*step), base) if step else None

    def _own_and_older_offers(self, last: Trial) -> list[Trial]:
        return [trial for trial in self._trials if trial.id <= last.id]

    def _credit(self, mutant: Mutant | None, source: Trial) -> Mutant | None:
        if mutant is None or source.id == self._own[-1].id:
            return mutant
        if self._is_migrant(source):
            message = f"{mutant.message}, using migrant {source.id}"
            return replace(mutant, message=message, migrant=source.id)
        return replace(mutant, message=f"{mutant.message}, from commit {source.id}")

    def _is_migrant(self, trial: Trial) -> bool:
        return all(trial.id != own.id for own in self._own)

    def _genome(self, trial: Trial) -> Genome:
        return self._genomes[trial.id]

    def _draw(self, moves):
        return self._rng.choices(list(moves), list(moves.values()))[0]


def _fitness(trial: Trial) -> float:
    return -math.inf if trial.fitness is None else trial.fitness


def _fresh_sites(new: Genome, old: Genome) -> list[int]:
    """Return the numbers that a change of form brought in."""
    return np.flatnonzero(~np.isin(new.values, old.values) & (new.weights == 1)).tolist()
