"""A live run: its journal, and the state that follows from it."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

from atoll.agentsys.journal.events import Entry, Event, TaskCopy
from atoll.agentsys.journal.state import State
from atoll.agentsys.journal.store import Journal
from atoll.tasks.spec import Spec
from atoll.tasks.task import Task

Observer: TypeAlias = Callable[["Run", Entry], None]


class Run:
    def __init__(self, journal: Journal, state: State, observer: Observer | None) -> None:
        self.journal = journal
        self.state = state
        self.winding_down: str | None = None
        """The budget that is met. Replies already paid for are still acted on."""
        self._observer = observer
        self._origin: float | None = None

    @property
    def folder(self) -> Path:
        return self.journal.path.parent

    @property
    def spec(self) -> Spec:
        return self.state.spec

    @property
    def elapsed(self) -> float:
        """Seconds at work. The monotonic clock stands still while the machine sleeps."""
        return self.state.elapsed if self._origin is None else time.monotonic() - self._origin

    def start_clock(self) -> None:
        """Called as the search begins, so that getting ready spends no `budget.minutes`."""
        self._origin = time.monotonic() - self.state.elapsed

    def record(self, *events: Event) -> int:
        """Journal the events as one, and return the last one's `seq`. Nothing else alters state."""
        with self.journal.transaction():
            entries = [self.journal.append(event, self.elapsed) for event in events]
        self._apply(entries)
        return entries[-1].seq

    def hear_hints(self) -> None:
        self._apply(self.journal.hints(after=self.state.last_hint))

    def _apply(self, entries: list[Entry]) -> None:
        for entry in entries:
            self.state.apply(entry)
            if self._observer:
                self._observer(self, entry)


def store_task(task: Task, journal: Journal) -> TaskCopy:
    return TaskCopy(
        name=task.name,
        source=str(task.source.absolute()),
        spec=task.spec,
        description=task.description,
        program=journal.keep(task.program),
        main_file=task.main_file,
        public=journal.keep(task.public),
        private=journal.keep(task.private),
        origins={name: str(path) for name, path in task.origins.items()},
        notes=task.notes,
    )


def restore_task(copy: TaskCopy, spec: Spec, journal: Journal) -> Task:
    return Task(
        name=copy.name,
        source=Path(copy.source),
        spec=spec,
        description=copy.description,
        program=journal.files(copy.program),
        main_file=copy.main_file,
        public=journal.files(copy.public),
        private=journal.files(copy.private),
        origins={name: Path(path) for name, path in copy.origins.items()},
        notes=copy.notes,
    )
