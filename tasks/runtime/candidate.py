"""The program under evaluation, as an evaluator uses it."""

import os
from _thread import allocate_lock
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, TypeVar

from atoll.sandbox.interface import Files, Plain
from atoll.tasks.runtime.process import Process, Trial

if TYPE_CHECKING:
    from subprocess import CompletedProcess

    from atoll.tasks.runtime.batch import Batch

COMMAND = "the command"
Item = TypeVar("Item")
Value = TypeVar("Value")


class Candidate:
    """Calls go to a process of the program, which starts when needed and keeps its state.

    Arguments and results are plain data, copied each way. A failure raises CandidateError, and
    if the process has died, the next call starts another.
    """

    def __init__(self, trial: Trial) -> None:
        self._trial = trial
        self._process: Process | None = None
        self._starting = allocate_lock()
        # Per thread and task, so that one's `public()` never covers another's arguments.
        self._public = ContextVar("public", default=False)
        self._seconds: ContextVar[float | None] = ContextVar("seconds", default=None)

    @property
    def source(self) -> str:
        """The program's text. For a folder, that of all its files."""
        return self._trial.program.source

    @property
    def files(self) -> Files:
        """The program's files, as committed."""
        return self._trial.program.files

    def call(self, name: str, /, *args: Plain, **kwargs: Plain) -> Plain:
        """Call a function of the harness or the program, or one named as `module:function`."""
        process = self._running()
        process.find(name, self._public.get())
        return self._ask(process, ("call", name, args, kwargs))

    def new(self, name: str, /, *args: Plain, **kwargs: Plain) -> "Handle":
        """Build an object, which stays in the program's process."""
        process = self._running()
        process.find(name, self._public.get())
        index = next(process.objects)
        self._ask(process, ("new", name, args, kwargs, index))
        self._trial.last_reply = None
        return Handle(self, process, index)

    def batch(self, name: str, copies: int, shape: tuple[int, ...] = ()) -> "Batch":
        """Load copies of a function, to call many in one message. `shape` is of a row's result."""
        from atoll.tasks.runtime.batch import Batch  # needs NumPy

        if copies < 1:
            raise ValueError("a batch needs at least one copy")
        process = Process(self._trial)
        process.copy(name, copies, shape, self._public.get())
        self._trial.last_reply = None
        return Batch(process, name, copies, shape, self._public, self._seconds)

    def run(
        self, argv: Sequence[str | os.PathLike[str]], stdin: str | bytes = "", *, text: bool = True
    ) -> "CompletedProcess[Any]":
        """Run a command among the program's files. A non-zero `returncode` raises nothing."""
        from subprocess import CompletedProcess

        if isinstance(argv, str) or not argv:
            raise TypeError('run takes a list of words, such as ["sh", "-c", "make && ./main"]')
        words = [os.fspath(word) for word in argv]
        request = ("run", words, stdin.encode() if isinstance(stdin, str) else stdin)
        process = self._running()
        match process.ask(COMMAND, request, not self._public.get(), self._seconds.get()):
            case (int(status), bytes(out), bytes(err)):
                stdout, stderr = (s.decode(errors="replace") if text else s for s in (out, err))
                self._trial.last_reply = (COMMAND, stdout, process.guarded)
                return CompletedProcess(words, status, stdout, stderr)
        raise process.malformed(COMMAND)

    def restart(self) -> None:
        """End the process. The next call gets a new one, with the files as they were committed."""
        if self._process is not None:
            self._process.stop()

    def spawn(self) -> "Candidate":
        """Return the same program with a process of its own."""
        return Candidate(self._trial)

    def parallel(
        self, work: Callable[["Candidate", Item], Value], items: Sequence[Item]
    ) -> list[Value]:
        """Return `work(candidate, item)` for each item, from a fork of the evaluator on each core.

        Each item gets a new candidate. The first exception ends the rest and is raised here.
        """
        from atoll.tasks.runtime.workers import run_in_workers  # slow to import

        return run_in_workers(self._trial, lambda at: work(self.spawn(), items[at]), len(items))

    @contextmanager
    def public(self) -> Iterator[None]:
        """Declare that the agent may see the arguments of the calls in this block."""
        token = self._public.set(True)
        try:
            yield
        finally:
            self._public.reset(token)

    @contextmanager
    def time_limit(self, seconds: float) -> Iterator[None]:
        """Give each call in this block `seconds`, not counting the loading of the program."""
        token = self._seconds.set(seconds)
        try:
            yield
        finally:
            self._seconds.reset(token)

    def _running(self) -> Process:
        with self._starting:
            if self._process is None or self._process.stopped:
                self._process = Process(self._trial)
            return self._process

    def _ask(self, process: Process, request: Plain) -> Plain:
        name, args, kwargs = request[1:4]
        hidden = bool(args or kwargs) and not self._public.get()
        label = f"`{name}`"
        value = process.ask(label, request, hidden, self._seconds.get())
        self._trial.last_reply = (label, value, process.guarded)
        return value


class Handle:
    """An object in the program's process. It ends with that process."""

    def __init__(self, candidate: Candidate, process: Process, index: int) -> None:
        self._candidate = candidate
        self._process = process
        self._index = index

    def call(self, name: str, /, *args: Plain, **kwargs: Plain) -> Plain:
        """Call one of its methods."""
        return self._candidate._ask(self._process, ("method", name, args, kwargs, self._index))
