"""What every kind of sandbox offers, to the host and to the code that runs inside it.

This module is shipped into the sandbox, so it imports the standard library alone.
"""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any, Literal, Protocol, TypeAlias

Files: TypeAlias = Mapping[str, bytes]
"""File contents by relative POSIX path."""

Plain: TypeAlias = Any
"""None, booleans, numbers, strings, bytes, NumPy arrays, and lists, tuples and dicts of these."""

Answer: TypeAlias = Callable[[Plain], Awaitable[Plain]]
"""Serves a job's `Cell.ask_host`."""


class SandboxError(Exception):
    """The sandbox itself cannot start or has broken. The message names the remedy."""


class Compartment(StrEnum):
    """What a job may read, beside its own folder and the Python installation."""

    ANALYSIS = "analysis"  # the public files, at their paths in its folder
    CANDIDATE = "candidate"  # the same
    EVALUATOR = "evaluator"  # the same, and the private files, there and under `Cell.private`


@dataclass(frozen=True, slots=True)
class Limits:
    """Bounds on a job and all the processes that it starts, taken together."""

    seconds: float
    memory_mb: int
    processes: int = 128
    disk_mb: int = 1024
    output_mb: int = 16


@dataclass(frozen=True, slots=True)
class Job:
    """A function to call in a new, freshly seeded process with a new working folder."""

    compartment: Compartment
    entry: str
    """`module:function` within `Setup.code`, called as `function(cell, argument)`."""
    argument: Plain
    limits: Limits
    files: Files = field(default_factory=dict)
    """What the working folder starts with."""
    candidate: "Job | None" = None
    """What `Cell.spawn` starts. Its processes end with this job."""
    collect: bool = False
    """Whether the result holds the working folder's files."""
    alone: bool = False
    """Whether to keep every other job on its machine waiting while this one runs."""
    lean: bool = False
    """Whether to fork it from a smaller, quicker server, which has only `Setup.lean_preload`."""


@dataclass(frozen=True, slots=True)
class Ending:
    """How a job's process ended, as seen from outside it. Only `output` is the job's own word."""

    exceeded: Literal["seconds", "memory_mb", "processes", "disk_mb", "output_mb"] | None
    """The field of `Limits` that it was stopped for."""
    signal: str | None
    """The signal that it died of, such as `SIGSEGV`, unless the sandbox sent it."""
    exit_code: int | None
    output: str
    """Standard output and error, interleaved. A flood keeps its head and its tail."""
    seconds: float


@dataclass(frozen=True, slots=True)
class Result:
    ending: Ending
    value: Plain
    """What the entry function returned; None if it did not return."""
    files: Files | None
    """The regular files left in the folder: never links, public files or `__pycache__`.

    None unless the job asked for them and they fit within the sandbox's bound.
    """


@dataclass(frozen=True, slots=True)
class Mount:
    """A file or folder of the host that is read where it lies, as one of the shared files."""

    name: str
    path: str
    public: bool
    """Otherwise it is among the private files alone."""
    files: int
    size: int
    """With `files`, what shows whether an engine sees the same data at that path."""


@dataclass(frozen=True, slots=True)
class Dockerfile:
    path: str
    context: Files
    """All that the build can read, the Dockerfile included."""


@dataclass(frozen=True, slots=True)
class Setup:
    """Everything that is fixed for the life of a sandbox."""

    kind: Literal["auto", "docker", "native", "none"]
    code: Files
    """Modules that jobs can import, by path, as in `atoll/tasks/runtime/scripts.py`."""
    requirements: Sequence[str] = ()
    withheld: Sequence[str] = ()
    """Top-level packages that only evaluators may read."""
    preload: Mapping[Compartment, Sequence[str]] = field(default_factory=dict)
    """Installed modules to import once, before forking. Those that fail are passed over."""
    lean_preload: Mapping[Compartment, Sequence[str]] = field(default_factory=dict)
    """The same for lean jobs. Where there is any, their servers are the ones to start first."""
    hidden: Sequence[Path] = ()
    """Host folders to withhold even where they lie inside one that jobs may read."""
    mounts: Sequence[Mount] = ()
    image: str | None = None
    dockerfile: Dockerfile | None = None
    fallback: bool = False
    """Whether `auto` may do without the image or the Dockerfile."""
    python: str | None = None
    tools: Sequence[str] = ()
    """Host folders that native jobs may read, each with a `bin` for their PATH."""
    env: Sequence[str] = ()
    """Names of the user's environment variables to pass on."""
    network: bool = False
    gpu: bool = False
    ray: str | None = None
    """The address of a cluster, each of whose nodes opens this sandbox for itself."""
    slots: int | None = None
    """How many jobs run at once on each machine. By default, one for each core."""


class Sandbox(Protocol):
    """The host's side."""

    @property
    def kind(self) -> str:
        """`docker`, `native` or `none`; never `auto`."""

    @property
    def slots(self) -> int:
        """How many jobs run at once on one machine: in a cluster, on the smallest."""

    async def share(self, public: Files, private: Files) -> None:
        """Replace the read-only files that later jobs see."""

    async def run(self, job: Job, answer: Answer | None = None) -> Result:
        """Wait for a slot, then run `job` until it and all that it started have ended.

        Whatever the job does gives a `Result`. A fault of the sandbox is retried in a new one, and
        raises `SandboxError` only if it persists. Cancelling the call kills the job, and so does an
        exception from `answer`, which then propagates.
        """


class ChannelError(Exception):
    """The other end is gone, or sent something other than plain data of a permitted size."""


class Channel(Protocol):
    """A direct, blocking, two-way link between an evaluator and one candidate process."""

    def send(self, message: Plain) -> None:
        """Raises TypeError, having sent nothing, for data that is not plain; or ChannelError."""

    def receive(self) -> Plain:
        """Raises ChannelError, at the latest when the other process is stopped at a limit."""

    def until(self, deadline: float) -> AbstractContextManager[None]:
        """In this block, both raise TimeoutError once `time.monotonic` reaches the deadline."""


class Child(Protocol):
    """A candidate process, as its evaluator holds it."""

    @property
    def channel(self) -> Channel: ...

    def stop(self) -> Ending:
        """Kill it if it still runs, and say how it ended. Safe to repeat."""


class Cell(Protocol):
    """The job's side. Its current directory is its own folder."""

    @property
    def private(self) -> Path:
        """The folder of private files. Evaluators only."""

    @property
    def channel(self) -> Channel:
        """The link to the evaluator. Candidates only."""

    def refuse_locks(self) -> None:
        """Make file locks fail from now on, so that none can signal to another job."""

    def spawn(self) -> Child:
        """Start a new process of `Job.candidate`. Evaluators only.

        Its `Limits.seconds` count from the start of this job, so a restart buys no time.
        """

    def ask_host(self, question: Plain) -> Plain:
        """Call the host's `Answer`. Evaluators only. No time limit runs during the wait."""
