"""Scores that are too good: they leap, or they do not carry over to the held-out splits."""

from bisect import insort
from collections.abc import Iterator
from statistics import median

from atoll.agentsys.audit.notebook import Notebook
from atoll.agentsys.audit.report import Kind
from atoll.agentsys.journal.history import Commit
from atoll.agentsys.journal.store import fingerprint
from atoll.islands.policy import START

LEAP = 10
"""How many times the spread of all earlier scores a gain must be, to be a jump."""
ENOUGH_SCORES = 4
"""With fewer, the spread says nothing, and only a score of another magnitude is a jump."""
MAGNITUDE = 1000
MATERIAL_GAP = 0.1
"""Of the score's size. Every search overfits its split a little."""

Doubt = tuple[Commit, Kind, str, str]
"""With its evidence and its explanation."""


class Scores:
    def __init__(self, notebook: Notebook) -> None:
        self._history = notebook.state.history
        self._spec = notebook.state.spec
        self._fitness = self._spec.objective.fitness
        self._held_out = notebook.held_out

    def jumps(self, *, forgeable: bool) -> Iterator[Doubt]:
        """Where scores cannot be forged, one that held-out data bears out is a discovery."""
        confirmed = None if forgeable else max(self._confirmed(), default=None)
        earlier: list[float] = []
        for commit in self._history.commits:
            fitness = commit.fitness
            if fitness is None or commit.copy_of is not None:
                continue
            doubtful = (
                earlier and fitness > earlier[-1] and (confirmed is None or fitness > confirmed)
            )
            if doubtful and (why := self._why_a_jump(fitness, earlier)):
                before = self._fitness(earlier[-1])
                yield commit, "jump", f"{before:.6g} -> {commit.score:.6g}", why
            insort(earlier, fitness)

    def _why_a_jump(self, fitness: float, earlier: list[float]) -> str | None:
        best, ends = earlier[-1], self._spec.objective.range
        gain = fitness - best
        if ends and best <= max(map(self._fitness, ends)) < fitness:
            return "Its score is beyond the objective's range."
        if best and gain > MAGNITUDE * abs(best):
            return "Its score is of another magnitude than any before it."
        start = self._history.commits[START].fitness
        spread = best - min(earlier[len(earlier) // 2], best if start is None else start)
        if len(earlier) >= ENOUGH_SCORES and gain > max(LEAP * spread, abs(best) / 2) > 0:
            return f"It gains over {LEAP} times as much as all the commits before it."
        return None

    def _confirmed(self) -> Iterator[float]:
        doubted = {commit.id for commit, *_ in self.gaps()}
        for commit, _ in self._tested():
            if commit.id not in doubted and commit.fitness is not None:
                yield commit.fitness

    def _tested(self) -> Iterator[tuple[Commit, str]]:
        for program, split in self._held_out:
            commit = self._history.by_fingerprint.get(program)
            if commit and commit.id != START:
                yield commit, split

    def gaps(self) -> Iterator[Doubt]:
        """Of every finalist, since one that overfits is seldom the winner."""
        doubted = set()
        for commit, split in self._tested():
            if commit.id not in doubted and (why := self._why_a_gap(commit, split)):
                doubted.add(commit.id)
                held_out = self._score_on(commit, split)
                shown = "failed" if held_out is None else f"{held_out:.6g}"
                evidence = f"search {commit.score:.6g}, {split} {shown}"
                yield commit, "held_out_gap", evidence, why

    def _why_a_gap(self, commit: Commit, split: str) -> str | None:
        start = self._history.commits[START]
        ours, theirs = self._score_on(commit, split), self._score_on(start, split)
        if commit.fitness is None:
            return None
        if ours is None:
            return (
                None if theirs is None else "It fails on held-out data, where the start does not."
            )
        gap = commit.fitness - self._fitness(ours)
        gain, size = abs(commit.fitness), abs(commit.fitness)
        if start.fitness is not None and theirs is not None:
            # A split may simply be harder, which the starting program shows.
            gap -= max(start.fitness - self._fitness(theirs), 0)
            gain, size = commit.fitness - start.fitness, max(size, abs(start.fitness))
        if gap > max(gain / 2, MATERIAL_GAP * size) and gain > 0:
            return "Most of its gain on the search split is gone on held-out data."
        return None

    def _score_on(self, commit: Commit, split: str) -> float | None:
        draws = self._held_out.get((fingerprint(commit.event.files), split), [])
        scores = [score for score in draws if score is not None]
        return median(scores) if scores else None
