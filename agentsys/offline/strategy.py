"""Which kind of change to try next."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import takewhile
from random import Random
from typing import TypeAlias, TypeVar

import numpy as np

from atoll.agentsys.models.interface import Situation, Trial
from atoll.agentsys.offline.genome import FEW, Genome, Mutant, genome
from atoll.agentsys.offline.outlook import Outlook, fitness
from atoll.agentsys.offline.rewriting import Rewriter
from atoll.agentsys.offline.tuning import Landscape, Step

ATTEMPTS = 30

Tuning: TypeAlias = Callable[[Landscape], Step | None]
Move = TypeVar("Move")

_TUNINGS: dict[Tuning, float] = {
    Landscape.probe: 4,
    Landscape.nudge_row: 4,
    Landscape.warp: 14,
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
        return _Turn(Outlook(situation, rng), rng).propose()


class _Turn:
    def __init__(self, outlook: Outlook, rng: Random) -> None:
        self._view = outlook
        self._rng = rng
        self._leader = outlook.leader
        self._base = outlook.genome(outlook.leader)

    def propose(self) -> Mutant | None:
        if not self._base.sources:
            return None
        moves: list[Callable[[], Mutant | None]]
        moves = [self._guess, self._follow, self._tune_challenger, self._graft]
        if self._base.is_an_order and self._rng.random() < 0.9:
            moves = [lambda: self._tune(self._leader, Landscape.reorder)] * ATTEMPTS + moves
        # The form is left alone while its numbers pay, and mostly so where they are many.
        numbers = len(self._base.free)
        share = 0.85 / (1 + (numbers / FEW) ** 2) if self._view.has_stalled() else 0
        if numbers and self._rng.random() >= share:
            moves += [self._retune] * ATTEMPTS + [self._probe] * 5
        moves += [self._start_afresh, *[self._rewrite] * ATTEMPTS]
        moves += [self._probe, self._improvise] * ATTEMPTS
        seen = [trial.program for trial in self._view.in_sight]
        mutants = (move() for move in moves)
        return next((mutant for mutant in mutants if mutant and mutant.program not in seen), None)

    def _guess(self) -> Mutant | None:
        """Zeros and ones say nothing of sign or size, so some new lines begin elsewhere."""
        is_blank = self._base.is_small and set(self._base.free_values) <= {0, 1}
        if is_blank and len(self._view.line) == 1 and self._rng.random() < 0.6:
            return self._scatter(self._base, "Start from a guess")
        return None

    def _follow(self) -> Mutant | None:
        view = self._view
        if self._rng.random() > view.chance_of_being_first():
            return None
        earlier = [trial for trial in view.trials if trial.id <= view.last.id]
        return self._tune(view.last, Landscape.follow, earlier)

    def _tune_challenger(self) -> Mutant | None:
        """Give a new form a few turns to tune its numbers, as it seldom wins untuned."""
        view, last = self._view, self._view.genome(self._view.last)
        streak = list(takewhile(lambda trial: last.is_kin(view.genome(trial)), view.own[::-1]))
        if last.is_kin(self._base) or streak[-1].fitness in (None, self._leader.fitness):
            return None
        fresh = [site for site in last.free if last.values[site] not in self._base.values]
        if len(streak) == 1 and fresh:
            return self._tune(view.last, lambda landscape: landscape.probe(fresh))
        champion = max(streak, key=fitness)
        gap, first_gap = (fitness(self._leader) - fitness(t) for t in (champion, streak[-1]))
        is_closing = len(streak) == 1 or gap < first_gap * 0.5 ** (len(streak) / 2)
        if is_closing and self._rng.random() < 0.3:
            return self._tune(champion, self._draw(_TUNINGS))
        return None

    def _graft(self) -> Mutant | None:
        is_migrant = self._view.is_migrant(self._leader)
        return self._tune(self._leader, Landscape.graft) if is_migrant else None

    def _retune(self) -> Mutant | None:
        return self._tune(self._leader, self._draw(_TUNINGS))

    def _probe(self) -> Mutant | None:
        return self._tune(self._leader, Landscape.probe)

    def _start_afresh(self) -> Mutant | None:
        if not self._view.may_start_afresh() or self._rng.random() > 0.1:
            return None
        start, cuts = self._base, 0
        while self._rng.random() < 0.7 and (cut := Rewriter(start, self._rng).drop_term()):
            start, cuts = genome(cut.program), cuts + 1
        return self._scatter(
            start, "Start afresh" + (f", less {cuts} of the terms" if cuts else "")
        )

    def _scatter(self, start: Genome, how: str) -> Mutant | None:
        values = Landscape(start, [(start, 0)], self._rng).scatter()
        return self._credit(start.with_values(values, how), self._leader)

    def _rewrite(self) -> Mutant | None:
        view, rng, rewriter = self._view, self._rng, Rewriter(self._base, self._rng)
        if rng.random() < 0.1:
            return self._tune(self._leader, Landscape.recount)
        if view.offers and not view.is_migrant(self._leader) and rng.random() < 0.1:
            offer = rng.choice(view.offers)
            return self._credit(rewriter.cross(view.genome(offer)), offer, self._leader)
        rewrite = self._draw(_REWRITES)
        # A wrong operator is the cheapest fault to find, and new terms would paper over it.
        if view.is_early() and rng.random() < 0.8:
            rewrite = Rewriter.swap_operator
        elif view.is_stepped() and rng.random() < 0.7:
            rewrite = Rewriter.add_step
        return self._credit(rewrite(rewriter), self._leader)

    def _improvise(self) -> Mutant | None:
        base = self._rng.choice([self._leader, self._view.last])
        start = self._view.genome(base)
        return self._credit(Rewriter(start, self._rng).improvise(), base) if start.sources else None

    def _tune(self, base: Trial, move: Tuning, among: list[Trial] | None = None) -> Mutant | None:
        view, start = self._view, self._view.genome(base)
        if not start.weights.any():
            return None
        trials = [(view.genome(trial), fitness(trial)) for trial in among or view.trials]
        step = move(Landscape(start, [t for t in trials if start.is_kin(t[0])], self._rng))
        return self._credit(start.with_values(*step), base) if step else None

    def _credit(self, mutant: Mutant | None, *sources: Trial) -> Mutant | None:
        """Say what a mutant was made from, where that is not the workspace."""
        for source in sources:
            if mutant and self._view.is_migrant(source):
                message = f"{mutant.message}, using migrant {source.id}"
                mutant = replace(mutant, message=message, migrant=source.id)
            elif mutant and source is not self._view.last:
                mutant = replace(mutant, message=f"{mutant.message}, from commit {source.id}")
        return mutant

    def _draw(self, moves: Mapping[Move, float]) -> Move:
        return self._rng.choices(list(moves), list(moves.values()))[0]
