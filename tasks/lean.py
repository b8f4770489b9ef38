"""Which jobs can be forked from lean servers, which costs about half as much.

A fork is dearer for each module that its server holds. A lean one holds a little of the standard
library and, where its side of the task uses it, NumPy without its random numbers.

This is a guess from the text. A wrong one costs only the time of an import.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from atoll.sandbox.interface import Compartment, Files
from atoll.tasks.task import Task

PRELOADED = (
    *("__future__", "abc", "bisect", "collections", "copy", "dataclasses", "enum", "functools"),
    *("heapq", "itertools", "json", "math", "operator", "os", "pathlib", "random", "re", "string"),
    *("sys", "time", "typing"),
)
NUMPY = "numpy"
_ANYTHING = "*"
_WORTH_READING_BYTES = 100_000
"""To look through more takes longer than a lean fork saves."""

_IMPORT = re.compile(rb"(?:from +([\w.]+) +)?import +([\w., ]*)")
# The methods of `Candidate` that import something, and imports by a computed name.
_HIDDEN_IMPORT = re.compile(rb"\.(?:batch|run|parallel)\(|__import__|importlib")


def lean_preload(task: Task) -> dict[Compartment, list[str]]:
    """What each lean server holds. One that the task's own code could not use is left out."""
    evaluator, program = _evaluators_needs(task), _programs_needs(task, task.program)
    needs = {
        Compartment.EVALUATOR: evaluator,
        Compartment.CANDIDATE: evaluator | program,  # It is sent the evaluator's arrays.
        Compartment.ANALYSIS: program | {NUMPY},
    }
    return {side: [*PRELOADED, *more] for side, more in needs.items() if more <= {NUMPY}}


class LeanServers:
    def __init__(self, task: Task, preload: Mapping[Compartment, Sequence[str]]) -> None:
        self._task = task
        self._preload = preload
        self._evaluator = _evaluators_needs(task)
        self._public, self._public_names = _needs(task.public, task.program), _names(task.public)
        # Importing NumPy for an array that comes back would count as the program's time.
        self._evaluator_reads_clock = "time" in _imports(_evaluators_files(task))
        self._evaluator_met_array = False

    def suit_analysis(self, code: str, workspace: Files) -> bool:
        files = {**workspace, "<analysis>.py": code.encode(errors="replace")}
        needs = _needs(files, beside=())
        if needs & self._public_names:
            needs = needs - self._public_names | self._public
        return self._holds(Compartment.ANALYSIS, needs)

    def suit_candidate(self, program: Files) -> bool:
        needs = self._evaluator | _programs_needs(self._task, program)
        return self._holds(Compartment.CANDIDATE, needs)

    def suit_evaluator(self, program: Files) -> bool:
        wary = self._evaluator_reads_clock or self._evaluator_met_array
        arrays = {NUMPY} if wary and _programs_needs(self._task, program) else set()
        return self._holds(Compartment.EVALUATOR, self._evaluator | arrays)

    def expect_arrays(self) -> None:
        """An evaluator ended with NumPy loaded, as later ones are likely to."""
        self._evaluator_met_array = True

    def _holds(self, side: Compartment, needs: set[str]) -> bool:
        return side in self._preload and needs.issubset(self._preload[side])


def imported_by(source: bytes) -> Iterator[str]:
    for package, names in _IMPORT.findall(source):
        for words in (package or names).decode().split(","):
            yield from words.split()[:1]


def _evaluators_files(task: Task) -> Files:
    """Less the copy of the starting program that lies among them."""
    start = set(task.program.values())
    files = {**task.public, **task.private}
    return {path: source for path, source in files.items() if source not in start}


def _evaluators_needs(task: Task) -> set[str]:
    return _needs(_evaluators_files(task), task.program if task.spec.harness else ())


def _programs_needs(task: Task, program: Files) -> set[str]:
    return _needs(program, task.public)


def _needs(files: Files, beside: Iterable[str]) -> set[str]:
    """The packages that the files import, less each other, those `beside` and the preloaded."""
    return _imports(files).difference(PRELOADED, _names([*files, *beside]))


def _names(paths: Iterable[str]) -> set[str]:
    return {name.removesuffix(".py") for path in paths for name in path.split("/")}


def _imports(files: Files) -> set[str]:
    sources = [source for path, source in files.items() if path.endswith(".py")]
    if sum(map(len, sources)) > _WORTH_READING_BYTES:
        return {_ANYTHING}
    names = set()
    for source in sources:
        own = {name.partition(".")[0] for name in imported_by(source) if name != "atoll"}
        if _HIDDEN_IMPORT.search(source) or (NUMPY in own and b"random" in source):
            own.add(_ANYTHING)
        names |= own
    return names - {""}
