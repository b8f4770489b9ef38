"""The winner's story: its lineage, step by step, and what became of each migrant."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import chain
from math import isfinite, nan

from atoll.agentsys.audit.changes import Sources
from atoll.agentsys.audit.notebook import Notebook, Work
from atoll.agentsys.audit.report import Borrowing, Experiment, Migrant, Step, Story
from atoll.agentsys.journal.events import Estimate
from atoll.agentsys.journal.history import Commit
from atoll.islands.policy import START

LEAST_BORROWED = 12
"""Characters of code that a commit must share with one that it read, and not with its parent."""


class Lineage:
    def __init__(self, notebook: Notebook, sources: Sources) -> None:
        self._notebook = notebook
        self._sources = sources
        self._state = state = notebook.state
        self._commits = commits = state.history.commits
        self.winner = state.winner
        self._line = state.history.line(self.winner.id, len(commits)) if self.winner else []
        self._borrowed = {commit.id: list(self._borrowings(commit)) for commit in commits[1:]}
        self.members = self._members()
        """The winner, its ancestors, the commits that they drew on, and so on."""

    def story(self) -> Story:
        conclusion = self._state.conclusion
        start = self._commits[START] if self._commits else None
        return Story(
            winner=self.winner.id if self.winner else None,
            concluded=conclusion is not None,
            improved=conclusion.improved if conclusion else None,
            noisy=conclusion.noisy if conclusion else self._state.history.noisy,
            initial=conclusion.initial if conclusion else _as_recorded(start),
            best=conclusion.best if conclusion else _as_recorded(self.winner),
            steps=list(self._steps()),
            migrations=list(self._migrants()),
        )

    def _steps(self) -> Iterator[Step]:
        before = self._line[0].fitness if self._line else None
        for commit in self._line[1:]:
            yield self._step(commit, before)
            before = before if commit.fitness is None else commit.fitness

    def _step(self, commit: Commit, before: float | None) -> Step:
        work, event = self._notebook.work_on[commit.id], commit.event
        diff = self._sources.diff(self._commits[work.base].event.files, event.files)
        gain = nan if commit.fitness is None or before is None else commit.fitness - before
        assert work.assignment
        return Step(
            commit=commit.id,
            seq=commit.seq,
            island=event.island,
            move=work.assignment.move,
            hypothesis=event.message,
            reasoning=work.said,
            analyses=[
                Experiment(seq=act.seq, code=act.argument("code"), output=act.result, ok=act.ok)
                for act in work.acts
                if act.call.name == "run_analysis"
            ],
            diff=diff.text,
            added=diff.added,
            removed=diff.removed,
            score=commit.score,
            gain=gain if isfinite(gain) else None,
            usd=work.spent.usd,
            tokens=work.spent.tokens,
            borrowed=self._borrowed[commit.id],
        )

    def _borrowings(self, commit: Commit) -> Iterator[Borrowing]:
        """From the commits of other islands that its agent had lately been shown."""
        event, works = commit.event, self._notebook.work_on
        work = works[commit.id]
        assert work.assignment
        lately = [work, works[work.base]] if work.base in works else [work]
        shown = [
            *chain.from_iterable(map(self._read_in, lately)),
            *work.assignment.references,
        ]
        for other in (self._commits[number] for number in dict.fromkeys(shown)):
            if other.id >= commit.id or other.island in (None, event.island):
                continue
            fresh = self._lines_of(commit.id) - self._lines_of(work.base)
            if other.event.files == event.files:
                yield Borrowing(commit=other.id, island=other.island, how="copied")
            elif sum(map(len, fresh & self._lines_of(other.id))) >= LEAST_BORROWED:
                yield Borrowing(commit=other.id, island=other.island, how="adapted")

    def _lines_of(self, number: int) -> frozenset[str]:
        return self._sources.lines(self._commits[number].event.files)

    def _read_in(self, work: Work) -> list[int]:
        asked = (act.argument("id") for act in work.acts if act.call.name == "read_commit")
        numbers = (int(text) for text in asked if text.isdecimal() and len(text) < 12)
        return [number for number in numbers if number < len(self._commits)]

    def _members(self) -> set[int]:
        members: set[int] = set()
        waiting = [self.winner.id] if self.winner else []
        while waiting:
            if (number := waiting.pop()) not in members:
                members.add(number)
                waiting.append(self._commits[number].parent or START)
                waiting += [one.commit for one in self._borrowed.get(number, ())]
        return members

    def _migrants(self) -> Iterator[Migrant]:
        read = {(w.island, number) for w in self._notebook.works for number in self._read_in(w)}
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
                    read=(offer.island, number) in read,
                    taken=taker[1].how if taker else None,
                    taken_in=taker[0] if taker else None,
                    in_lineage=taker is not None and taker[0] in self.members,
                )


def _as_recorded(commit: Commit | None) -> Mapping[str, Estimate]:
    if commit is None:
        return {}
    grade = commit.grade
    return {"search": Estimate(score=grade.score, metrics=grade.metrics, error=grade.error)}
