"""Which program to change next, and which kind of change to try."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import takewhile
from random import Random
from typing import TypeAlias, TypeVar

import numpy as np

from atoll.agentsys.models.interface import Situation, Trial
from atoll.agentsys.offline.genome import FEW, Genome, Mutant, genome
from atoll.agentsys.offline.rewriting import Rewriter
from atoll.agentsys.offline.tuning import Landscape, Step

ATTEMPTS = 30
ERA = 200
"""Commits. A small program spends every other era on a fresh start, to leave a local optimum."""

Tuning: TypeAlias = Callable[[Landscape], Step | None]
Move = TypeVar("Move")

_TUNINGS: dict[Tuning, float] = {
    Landscape.probe: 4,
    Landscape.nudge_row: 4,
    Landscape.warp: 6,
    Landscape.redraw_row: 2,
    Landscape.reorder: 4,
    Landscape.carry_on: 1,
    Landscape.fit_quadratic: 12,
}
_REWRITES: dict[Callable[[Rewriter], Mutant | None], float] = {
    Rewriter.swap_operator: 2,
    Rewriter.swap_function: 1,
    Rewriter.add_term: 6,
    Rewriter.exchange_term: 3,
    Rewriter.add_step: 0.5,
    Rewriter.wrap: 1,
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
        best, recent = situation.best, situation.recent
        self._line = [*recent] if any(t.id == best.id for t in recent) else [best, *recent]
        self._in_sight = [*situation.offers, *self._line]
        self._genomes = {trial.id: genome(trial.program) for trial in self._in_sight}
        self._last = self._line[-1]
        self._own, self._offers = self._line, situation.offers
        self._must_restart = False
        if self._genome(best).is_small:
            self._keep_apart()
        self._trials = [*self._offers, *self._own]
        # Moving on to an equal now and then crosses plateaus.
        among = self._trials[::-1] if rng.random() < 0.3 else [*self._own, *self._offers]
        self._leader = max(among, key=lambda t: (_fitness(t), -self._genome(t).size))

    def propose(self) -> Mutant | None:
        if not self._genome(self._leader).sources:
            return None
        moves = [self._restart] * 5 if self._must_restart else []
        moves += [self._follow, self._tune_challenger, self._graft]
        if self._rng.random() >= self._rewrite_share():
            moves += [self._retune] * ATTEMPTS
        moves += [self._rewrite] * ATTEMPTS + [self._retune, self._improvise] * ATTEMPTS
        seen = [trial.program for trial in self._in_sight]
        mutants = (move() for move in moves)
        return next((mutant for mutant in mutants if mutant and mutant.program not in seen), None)

    def _keep_apart(self) -> None:
        """Let a new line, or a fresh start, find an optimum of its own before it meets others."""
        era = self._last.id // ERA
        is_afresh = era % 2 == 1
        if is_afresh or len(self._line) <= 20:
            self._offers = []
        if is_afresh:
            # The line's first trial of the era was proposed before the era began.
            fresh = [trial for trial in self._line if trial.id >= era * ERA][1:]
            self._must_restart = all(trial.fitness is None for trial in fresh)
            self._own = self._line if self._must_restart else fresh

    def _restart(self) -> Mutant | None:
        start, cuts = self._genome(self._leader), 0
        while self._rng.random() < 0.7 and (cut := Rewriter(start, self._rng).drop_term()):
            start, cuts = genome(cut.program), cuts + 1
        values = Landscape(start, [(start, 0)], self._rng).scatter()
        how = f"Start afresh, less {cuts} of the terms" if cuts else "Start afresh"
        return self._credit(start.with_values(values, how), self._leader)

    def _follow(self) -> Mutant | None:
        if self._rng.random() < 0.05:
            return None
        earlier = [trial for trial in self._trials if trial.id <= self._last.id]
        return self._tune(self._last, Landscape.follow, earlier)

    def _tune_challenger(self) -> Mutant | None:
        """Give a new form a few turns to tune its numbers, as it seldom wins untuned."""
        leader, last = self._genome(self._leader), self._genome(self._last)
        streak = list(takewhile(lambda t: last.is_kin(self._genome(t)), reversed(self._own)))
        if last.is_kin(leader) or not streak or streak[-1].fitness in (None, self._leader.fitness):
            return None
        champion = max(streak, key=_fitness)
        fresh = _fresh_sites(self._genome(champion), leader)
        if len(streak) == 1 and fresh:
            return self._tune(champion, lambda landscape: landscape.probe(fresh))
        gap, first_gap = (_fitness(self._leader) - _fitness(t) for t in (champion, streak[-1]))
        hopeful = len(streak) == 1 or gap < first_gap * 0.5 ** (len(streak) / 2)
        if hopeful and self._rng.random() < 0.3:
            return self._tune(champion, self._draw(_TUNINGS))
        return None

    def _graft(self) -> Mutant | None:
        return self._tune(self._leader, Landscape.graft) if self._is_migrant(self._leader) else None

    def _retune(self) -> Mutant | None:
        return self._tune(self._leader, self._draw(_TUNINGS))

    def _rewrite(self) -> Mutant | None:
        if self._rng.random() < 0.1:
            return self._tune(self._leader, Landscape.recount)
        rewriter = Rewriter(self._genome(self._leader), self._rng)
        if self._offers and not self._is_migrant(self._leader) and self._rng.random() < 0.1:
            offer = self._rng.choice(self._offers)
            return self._credit(rewriter.cross(self._genome(offer)), offer)
        # A wrong operator is the cheapest fault to find, and new terms would paper over it.
        is_young = len(self._line) < 8 and self._rng.random() < 0.8
        rewrite = Rewriter.swap_operator if is_young else self._draw(_REWRITES)
        if not is_young and self._rng.random() < 0.7 and self._is_stepped():
            rewrite = Rewriter.add_step
        return self._credit(rewrite(rewriter), self._leader)

    def _improvise(self) -> Mutant | None:
        base = self._rng.choice([self._leader, self._last])
        return self._credit(Rewriter(self._genome(base), self._rng).improvise(), base)

    def _is_stepped(self) -> bool:
        """Whether unlike programs score exactly alike, as when only a ranking matters."""
        scores = [trial.fitness for trial in self._line if trial.fitness is not None]
        return len(scores) - len(set(scores)) >= 4

    def _rewrite_share(self) -> float:
        """Leave the form alone while its numbers pay, and mostly so where they are many."""
        numbers = len(self._genome(self._leader).free)
        if not numbers:
            return 1
        top = _fitness(self._leader)
        earlier = max(map(_fitness, self._own[: -min(22, 6 * numbers)]), default=-math.inf)
        is_paying = top - earlier > 0.02 * abs(top)
        return 0 if is_paying else 0.85 / (1 + (numbers / FEW) ** 2)

    def _tune(self, base: Trial, move: Tuning, among: list[Trial] | None = None) -> Mutant | None:
        start = self._genome(base)
        trials = [(self._genome(trial), _fitness(trial)) for trial in among or self._trials]
        kin = [trial for trial in trials if start.is_kin(trial[0])]
        if not kin or not start.weights.any():
            return None
        step = move(Landscape(start, kin, self._rng))
        return self._credit(start.with_values(*step), base) if step else None

    def _credit(self, mutant: Mutant | None, source: Trial) -> Mutant | None:
        if mutant is None or source.id == self._last.id:
            return mutant
        if self._is_migrant(source):
            message = f"{mutant.message}, using migrant {source.id}"
            return replace(mutant, message=message, migrant=source.id)
        return replace(mutant, message=f"{mutant.message}, from commit {source.id}")

    def _is_migrant(self, trial: Trial) -> bool:
        return all(trial.id != own.id for own in self._line)

    def _genome(self, trial: Trial) -> Genome:
        return self._genomes[trial.id]

    def _draw(self, moves: Mapping[Move, float]) -> Move:
        return self._rng.choices(list(moves), list(moves.values()))[0]


def _fitness(trial: Trial) -> float:
    return -math.inf if trial.fitness is None else trial.fitness


def _fresh_sites(new: Genome, old: Genome) -> list[int]:
    """Return the numbers that a change of form brought in."""
    return [site for site in new.free if new.values[site] not in old.values]
