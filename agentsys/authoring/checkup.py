"""What a check of a task finds. All of it is plain data."""

from dataclasses import dataclass, field
from pathlib import PurePosixPath

from atoll.agentsys.authoring.probes import Kind
from atoll.agentsys.authoring.rehearsal import FirstRequest
from atoll.tasks.editable import Editable
from atoll.tasks.importers.adapter.plan import FOLDER
from atoll.tasks.task import Task


@dataclass(frozen=True, slots=True)
class Result:
    """One evaluation. It has a score or an error, unless it needs the judge."""

    score: float | None
    error: str | None
    """For the user alone: it may hold hidden data."""
    needs_judge: bool
    seconds: float


@dataclass(frozen=True, slots=True)
class Probed:
    program: str
    """Completes "A program that"."""
    kind: Kind
    result: Result


@dataclass(frozen=True, slots=True)
class Access:
    """The task's files by path, as agents and their programs find them."""

    program: list[str]
    public: list[str]
    """Read-only files, and large data by its name."""
    exposed: list[str]
    """What a program can read as it runs, though no tool shows it to an agent."""
    hidden: list[str]
    editable: dict[str, str | None]
    """With the lines that may change, or None where all may."""
    addable: list[str]
    """Patterns of the files that may be added to the program."""

    @classmethod
    def of(cls, task: Task, editable: Editable) -> "Access":
        spec, marked = task.spec, editable.marked
        public = [*task.public, *(name for name, data in spec.data.items() if data.public)]
        # The private files are the task's whole folder, with its copy of the program, and for
        # another tool's task Atoll's own adapter.
        others = [name for name in task.private if not _is_in(name, spec.program, FOLDER)]
        others = sorted({*others, *spec.data} - set(public))
        exposed = [name for name in others if spec.isolation == "shared" or name == spec.harness]
        can_add = task.main_file is None and editable.allows_whole_files
        return cls(
            program=list(task.program),
            public=public,
            exposed=exposed,
            hidden=sorted(set(others) - set(exposed)),
            editable={
                path: marked[path].allowed if path in marked else None
                for path in filter(editable.allows, task.program)
            },
            addable=[p for p in editable.patterns or ["**"] if can_add and p not in task.program],
        )


def _is_in(path: str, *places: str) -> bool:
    return any(map(PurePosixPath(path).is_relative_to, places))


@dataclass(frozen=True, slots=True)
class Checkup:
    task: str
    sandbox: str
    metric: str
    goal: str
    splits: dict[str, Result]
    """The starting program's first result on each."""
    repeats: list[Result] = field(repr=False)
    """All its results on `search`."""
    noisy: bool
    seconds: float
    """Of a typical evaluation."""
    access: Access = field(repr=False)
    prompt: FirstRequest | None = field(repr=False)
    """None where the starting program fails, so that no run would begin."""
    probes: list[Probed] = field(repr=False)
    notices: list[str]
    warnings: list[str]
    problems: list[str]
    """What would stop a search or mislead it."""

    @property
    def ok(self) -> bool:
        return not self.problems
