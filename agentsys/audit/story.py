"""The winner's story: its lineage, step by step, and what became of each migrant."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from math import isfinite, nan

from atoll.agentsys.audit.changes import Sources
from atoll.agentsys.audit.notebook import Notebook, Work
from atoll.agentsys.audit.report import Borrowing, Migrant, Step, Story
from atoll.agentsys.journal.events import Estimate
from atoll.agentsys.journal.history import Commit
from atoll.islands.policy import START

LEAST_BORROWED = 12
"""Characters of code that a commit must share with one that it read, and not with its parent."""


class Lineage:
    def __init__(self, notebook: Notebook, sources: Sources) -> None:
        self._notebook = notebook
        self._sources = sources
        self._state = notebook.state
        self._borrowed: dict[int, list[Borrowing]] = {}
        self._read_for: dict[int, list[int]] = {}
        """By commit: the commits that its agent read on the way."""
        self._read_on: set[tuple[int, int]] = set()
        """Each island, with a commit that was read there."""

    @property
    def _commits(self) -> list[Commit]:
        return self._state.history.commits

    def take(self, work: Work) -> None:
        asked = (act.argument("id") for act in work.acts if act.call.name == "read_commit")
        read = [int(text) for text in asked if text.isdecimal() and len(text) < 12]
        self._read_on.update((work.island, number) for number in read)
        if work.commit is None or work.assignment is None:
            return
        if read:
            self._read_for[work.commit] = read
        shown = [*read, *self._read_for.get(work.base, ()), *work.assignment.references]
        if borrowed := list(self._borrowings(self._commits[work.commit], work.base, shown)):
            self._borrowed[work.commit] = borrowed

    def story(self) -> Story:
        """Once all work has been taken."""
        conclusion, winner = self._state.conclusion, self._state.winner
        start = self._commits[START] if self._commits else None
        return Story(
            winner=winner.id if winner else None,
            concluded=conclusion is not None,
            improved=conclusion.improved if conclusion else None,
            noisy=conclusion.noisy if conclusion else self._state.history.noisy,
            initial=conclusion.initial if conclusion else _as_recorded(start),
            best=conclusion.best if conclusion else _as_recorded(winner),
            steps=list(self._steps()),
            migrations=list(self._migrants()),
        )

    def _steps(self) -> Iterator[Step]:
        winner = self._state.winner
        line = self._state.history.line(winner.id, len(self._commits)) if winner else []
        before = line[0].fitness if line else None
        for commit in line[1:]:
            yield self._step(commit, before)
            before = before if commit.fitness is None else commit.fitness

    def _step(self, commit: Commit, before: float | None) -> Step:
        receipt, event = self._notebook.receipts[commit.id], commit.event
        diff = self._sources.diff(self._commits[receipt.base].event.files, event.files)
        gain = nan if commit.fitness is None or before is None else commit.fitness - before
        return Step(
            commit=commit.id,
            seq=commit.seq,
            island=event.island,
            move=receipt.move,
            hypothesis=event.message,
            reasoning=self._notebook.said(receipt),
            analyses=list(self._notebook.experiments(receipt)),
            diff=diff.text,
            added=diff.added,
            removed=diff.removed,
            score=commit.score,
            gain=gain if isfinite(gain) else None,
            usd=receipt.usd,
            tokens=receipt.tokens,
            borrowed=self._borrowed.get(commit.id, []),
        )

    def _borrowings(self, commit: Commit, base: int, shown: list[int]) -> Iterator[Borrowing]:
        """From the commits of other islands that its agent had lately been shown."""
        for other in (self._commits[n] for n in dict.fromkeys(shown) if n < commit.id):
            if other.island in (None, commit.island):
                continue
            fresh = self._lines_of(commit.id) - self._lines_of(base)
            if other.event.files == commit.event.files:
                yield Borrowing(commit=other.id, island=other.island, how="copied")
            elif sum(map(len, fresh & self._lines_of(other.id))) >= LEAST_BORROWED:
                yield Borrowing(commit=other.id, island=other.island, how="adapted")

    def _lines_of(self, number: int) -> frozenset[str]:
        return self._sources.lines(self._commits[number].event.files)

    @cached_property
    def members(self) -> set[int]:
        """The winner, its ancestors, the commits that they drew on, and so on."""
        members: set[int] = set()
        waiting = [self._state.winner.id] if self._state.winner else []
        while waiting:
            if (number := waiting.pop()) not in members:
                members.add(number)
                waiting.append(self._commits[number].parent or START)
                waiting += [one.commit for one in self._borrowed.get(number, ())]
        return members

    def _migrants(self) -> Iterator[Migrant]:
        takers = defaultdict[tuple[int | None, int], list[tuple[int, Borrowing]]](list)
        for number, borrowings in self._borrowed.items():
            for one in borrowings:
                takers[self._commits[number].island, one.commit].append((number, one))
        for seq, offer in self._notebook.offers:
            assert offer.island is not None
            for number in offer.offered:
                later = [t for t in takers[offer.island, number] if self._commits[t[0]].seq > seq]
                taker = max(later, key=lambda taker: taker[0] in self.members, default=None)
                yield Migrant(
                    seq=seq,
                    commit=number,
                    origin=self._commits[number].island,
                    island=offer.island,
                    read=(offer.island, number) in self._read_on,
                    taken=taker[1].how if taker else None,
                    taken_in=taker[0] if taker else None,
                    in_lineage=taker is not None and taker[0] in self.members,
                )


def _as_recorded(commit: Commit | None) -> Mapping[str, Estimate]:
    if commit is None:
        return {}
    grade = commit.grade
    return {"search": Estimate(score=grade.score, metrics=grade.metrics, error=grade.error)}
