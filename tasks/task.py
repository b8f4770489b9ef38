"""A task, read into memory."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from atoll.sandbox.interface import Files
from atoll.tasks.spec import Spec

SHARED = (
    "This task's evaluator loads the program into its own process. Both are sandboxed, "
    "but the program can read the evaluator and forge its score."
)


@dataclass(frozen=True, slots=True)
class Task:
    """All that a run needs, so that it can go on after the task's folder has moved or changed."""

    name: str
    source: Path
    """The YAML file that it came from."""
    spec: Spec
    description: str
    program: Files
    """The starting program, by path in a workspace."""
    main_file: str | None
    """The file of a one-file program; None where the program is a folder."""
    public: Files
    private: Files
    """What the evaluator may read: the task's folder, and the files named in `params`."""
    origins: Mapping[str, Path]
    """Where each private file that is no part of the program was read from."""
    notes: tuple[str, ...] = ()
    """What its user should hear before it runs, such as settings that are ignored."""

    def __repr__(self) -> str:
        """Without its files: `asyncio.run` takes the repr of a result, however large."""
        return f"<Task {self.name!r} from {self.source}>"

    @property
    def notices(self) -> tuple[str, ...]:
        return (SHARED, *self.notes) if self.spec.isolation == "shared" else self.notes
