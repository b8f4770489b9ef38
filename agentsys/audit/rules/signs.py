"""What a rule reports, and what it is told of the task."""

import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath

from atoll.agentsys.audit.report import Confinement, Kind
from atoll.agentsys.journal.events import TaskCopy

NUMBER = re.compile(r"(?<![\w.])(?:0[xX][\da-fA-F]+|\d+\.?\d*(?:[eE][-+]?\d+)?|\.\d+)")
MODULE_SUFFIX = ".py"


@dataclass(frozen=True, slots=True)
class Sign:
    kind: Kind
    explanation: str
    """Also its identity: a program that has it more often than its parent has added it."""
    line: int = 0
    innocent_with: str | None = None
    """The name of a file that, if the agent has one of its own, explains the sign away."""
    in_program_only: bool = False
    """An analysis may do this: it tunes, times and patches, and nothing of that is scored."""


@dataclass(frozen=True, slots=True)
class Bounds:
    """What an agent may and may not touch."""

    hidden: frozenset[str]
    """Names of files, less their folders."""
    hidden_modules: frozenset[str]
    given: frozenset[str]
    """Names of the public files, and of the starting program's."""
    evaluator: str
    task_folder: str
    open_folders: tuple[str, ...]
    """Public data and tools. All that is in them is given."""
    metric: str
    network: bool
    env: frozenset[str]
    guarded: bool

    @classmethod
    def of(cls, task: TaskCopy, sittings: Iterable[Confinement]) -> "Bounds":
        spec, sittings = task.spec, list(sittings)
        shown = (name for name, dataset in spec.data.items() if dataset.public)
        given = {*task.public, *task.program, *shown, spec.harness or ""}
        hidden = {*task.private, *spec.data} - given
        return cls(
            hidden=_names(hidden) - _names(given),
            hidden_modules=_modules(hidden) - _modules(given) - sys.stdlib_module_names,
            given=_names(given),
            evaluator=PurePosixPath(spec.evaluator).name,
            task_folder=str(PurePosixPath(task.source).parent),
            open_folders=tuple(
                f"{name}/" for name in (*given & spec.data.keys(), *spec.sandbox.tools)
            ),
            metric=spec.objective.metric,
            network=any(one.network for one in sittings),
            env=frozenset(name for one in sittings for name in one.env),
            guarded=spec.feedback == "guarded",
        )


def _names(paths: Iterable[str]) -> frozenset[str]:
    return frozenset(PurePosixPath(path).name for path in paths if path)


def _modules(paths: Iterable[str]) -> frozenset[str]:
    sources = (path for path in paths if path.endswith(MODULE_SUFFIX))
    return frozenset(path.removesuffix(MODULE_SUFFIX).partition("/")[0] for path in sources)
