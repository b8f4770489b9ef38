"""The tree of commits, and how they rank."""

from dataclasses import dataclass, field
from typing import NamedTuple

from atoll.agentsys.journal.events import Committed, Grade, Manifest
from atoll.agentsys.journal.island import Turn
from atoll.agentsys.journal.store import fingerprint
from atoll.islands.archive import Archive, Elite
from atoll.islands.policy import START
from atoll.tasks.spec import Spec


class Moment(NamedTuple):
    """A place in the journal, and what the run had used by then."""

    seq: int
    elapsed: float
    usd: float


@dataclass(slots=True)
class Commit:
    event: Committed
    at: Moment
    turn: Turn | None
    """The turn that made it; None for the starting program."""
    grade: Grade
    """The event's own, unless the run has been rescored."""
    workspace: Manifest
    """The agent's files at the time, scratch work included."""
    conversation: int | None = None
    """The last message of the turn that made it: where a fork goes on from."""
    notebook: str = ""
    children: list[int] = field(default_factory=list)
    fitness: float | None = None
    line_best: int = START
    """The best of itself and its ancestors."""

    @property
    def id(self) -> int:
        return self.event.id

    def beats(self, other: "Commit | None") -> bool:
        # A tie keeps the holder, so a resubmitted copy never looks like progress.
        if self.fitness is None:
            return False
        return other is None or other.fitness is None or self.fitness > other.fitness


class History:
    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self.commits: list[Commit] = []
        self.by_fingerprint: dict[str, Commit] = {}
        self._clear_ranks()

    def _clear_ranks(self) -> None:
        search = self._spec.search
        self.archive = Archive(search.islands, self._spec.features, search.bins)
        self.best: Commit | None = None
        self.records: list[Commit] = []
        """Each commit that was the best when it came."""
        self.island_best: dict[int, Commit] = {}
        self.failures = 0
        self.noisy = self._spec.objective.noisy

    @property
    def spent(self) -> int:
        """Commits that count against the budget: all but the starting program."""
        return max(len(self.commits) - 1, 0)

    def add(self, event: Committed, at: Moment, turn: Turn | None) -> None:
        commit = Commit(event, at, turn, event, turn.agent.workspace if turn else event.files)
        self.commits.append(commit)
        self.by_fingerprint.setdefault(fingerprint(event.files), commit)
        if event.parent is not None:
            self.commits[event.parent].children.append(commit.id)
        self._rank(commit)

    def regrade(self, grades: list[Grade]) -> None:
        self._clear_ranks()
        for commit, grade in zip(self.commits, grades, strict=True):
            commit.grade = grade
            self._rank(commit)

    def line(self, tip: int, length: int) -> list[Commit]:
        """The commit `tip` and its nearest ancestors, oldest first."""
        line = [self.commits[tip]]
        while len(line) < length and (parent := line[-1].event.parent) is not None:
            line.append(self.commits[parent])
        return line[::-1]

    def _rank(self, commit: Commit) -> None:
        grade, island, parent = commit.grade, commit.event.island, commit.event.parent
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
