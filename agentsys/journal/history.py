"""The tree of commits, and how they rank."""

from collections.abc import Iterator
from dataclasses import dataclass

from atoll.agentsys.journal.events import Committed, Grade, Regraded
from atoll.agentsys.journal.store import Journal, fingerprint
from atoll.islands.archive import Archive, Elite
from atoll.islands.policy import START
from atoll.tasks.spec import Spec


@dataclass(slots=True, eq=False, repr=False)
class Commit:
    """A few numbers, as one is kept for every commit. The rest is read back from the journal."""

    _journal: Journal
    """Must be open whenever `event` or `grade` is read."""
    id: int
    island: int | None
    parent: int | None
    copy_of: int | None
    seq: int
    elapsed: float
    usd: float
    """What the run had spent by then."""
    grade_seq: int
    """Its own, unless the run has been rescored."""
    workspace_seq: int
    """Of the event that lists the agent's files at the time, scratch work included."""
    notebook_seq: int | None = None
    conversation: int | None = None
    """The last message of the turn that made it: where a fork goes on from."""
    score: float | None = None
    fitness: float | None = None
    line_best: int = START
    """The best of itself and its ancestors."""
    youngest_child: "Commit | None" = None
    elder_sibling: "Commit | None" = None

    @property
    def event(self) -> Committed:
        return self._journal.event(self.seq, Committed)

    @property
    def grade(self) -> Grade:
        return self._journal.event(self.grade_seq, Grade)

    def children(self) -> Iterator["Commit"]:
        """The latest first."""
        child = self.youngest_child
        while child:
            yield child
            child = child.elder_sibling

    def beats(self, other: "Commit | None") -> bool:
        # A tie keeps the holder, so a resubmitted copy never looks like progress.
        if self.fitness is None:
            return False
        return other is None or other.fitness is None or self.fitness > other.fitness


class History:
    def __init__(self, spec: Spec, journal: Journal) -> None:
        self._journal = journal
        self._spec = spec
        self.commits: list[Commit] = []
        self.by_fingerprint: dict[str, Commit] = {}
        self.clear_ranks()

    def clear_ranks(self) -> None:
        search = self._spec.search
        self.archive = Archive(search.islands, self._spec.features, search.bins)
        self.best: Commit | None = None
        self.records: list[Commit] = []
        """Each commit that was the best when it came."""
        self.island_best: dict[int, Commit] = {}
        self.ranked = 0
        self.failures = 0
        self.noisy = self._spec.objective.noisy

    @property
    def spent(self) -> int:
        """Commits that count against the budget: all but the starting program."""
        return max(len(self.commits) - 1, 0)

    def add(
        self, seq: int, event: Committed, *, elapsed: float, usd: float, workspace_seq: int
    ) -> None:
        place = event.id, event.island, event.parent, event.copy_of
        commit = Commit(
            self._journal, *place, seq, elapsed, usd, grade_seq=seq, workspace_seq=workspace_seq
        )
        self.commits.append(commit)
        self.by_fingerprint.setdefault(fingerprint(event.files), commit)
        if event.parent is not None:
            parent = self.commits[event.parent]
            commit.elder_sibling, parent.youngest_child = parent.youngest_child, commit
        self._rank(commit, event)

    def regrade(self, seq: int, event: Regraded) -> None:
        """After `clear_ranks`, for each commit in turn."""
        commit = self.commits[event.commit]
        commit.grade_seq = seq
        self._rank(commit, event)

    def line(self, tip: int, length: int) -> list[Commit]:
        """The commit `tip` and its nearest ancestors, oldest first."""
        line = [self.commits[tip]]
        while len(line) < length and (parent := line[-1].parent) is not None:
            line.append(self.commits[parent])
        return line[::-1]

    def _rank(self, commit: Commit, grade: Grade) -> None:
        island, parent = commit.island, commit.parent
        self.ranked += 1
        commit.score = grade.score
        commit.fitness = None if grade.score is None else self._spec.objective.fitness(grade.score)
        self.noisy |= grade.noisy
        if parent is not None:
            holder = self.commits[self.commits[parent].line_best]
            commit.line_best = commit.id if commit.beats(holder) else holder.id
        if commit.beats(self.best):
            self.best = commit
            self.records.append(commit)
        if island is None:
            return
        if commit.fitness is None:
            self.failures += 1
            return
        self.archive.add(island, Elite(commit.id, commit.fitness, grade.features))
        if commit.beats(self.island_best.get(island)):
            self.island_best[island] = commit
