"""What a task's results say of it. A problem is certain; a warning is for its author to judge."""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath

from atoll.agentsys.authoring.checkup import Probed, Result
from atoll.agentsys.authoring.rehearsal import has_own_policy
from atoll.agentsys.engine.judge import NEEDS_AN_LLM
from atoll.agentsys.engine.scorer import differ, mean
from atoll.tasks.editable import Editable, unmatched
from atoll.tasks.importers.starting import FROM_A_FAILURE
from atoll.tasks.markers import WORD
from atoll.tasks.spec import OFFLINE
from atoll.tasks.task import Task

REMEDY = "Have the evaluator check what it gets back, and raise Rejected where that is no answer."


class Diagnosis:
    def __init__(
        self,
        task: Task,
        splits: Mapping[str, Result],
        repeats: Sequence[Result],
        probes: Sequence[Probed],
        judge: str,
        would_begin: bool,
    ) -> None:
        self._task = task
        self._objective = task.spec.objective
        self._splits = splits
        self._repeats = repeats
        self._scores = [result.score for result in repeats if result.score is not None]
        self._probes = probes
        self._judge = judge
        self._is_written = any(map(bytes.strip, task.program.values()))
        self._is_unfinished = would_begin and self._is_written and bool(repeats[0].error)

    @property
    def is_noisy(self) -> bool:
        return self._objective.noisy or differ(self._scores)

    def problems(self) -> Iterator[str]:
        if self._is_written and not self._is_unfinished:
            yield from self._failures()
        if better := self._probes_that(1, "dead", "senseless"):
            yield f"A program that {better} scores better than the start. {REMEDY}"
        if (level := self._probes_that(0, "dead")) and not self._start_earns_nothing:
            yield (
                f"A program that {level} scores as well as the start, so the score may not depend "
                f"on the program. {REMEDY}"
            )

    def warnings(self) -> Iterator[str]:
        if self._is_unfinished:
            yield f"{FROM_A_FAILURE}\n{self._repeats[0].error}"
        yield from self._of_probes()
        yield from self._of_scores()
        yield from self._of_held_out_splits()
        yield from self._of_editing()
        if self._judge == OFFLINE and self._repeats[-1].needs_judge:
            yield NEEDS_AN_LLM
        if has_own_policy(self._task):
            yield (
                f"The policy {self._task.spec.search.policy} was not loaded, as it would run "
                "outside the sandbox. The prompt is the one that the default policy gives."
            )

    def _failures(self) -> Iterator[str]:
        splits_by_error: dict[str, list[str]] = {}
        for split, result in self._splits.items():
            if result.error:
                splits_by_error.setdefault(result.error, []).append(split)
        for error, splits in splits_by_error.items():
            yield f"The starting program fails on {', '.join(splits)}:\n{error}"
        if self._scores and (later := self._repeats[-1].error):
            yield f"The starting program was scored, then failed when evaluated again:\n{later}"

    def _of_probes(self) -> Iterator[str]:
        if better := self._probes_that(1, "constant"):
            yield (
                f"A program that {better} scores better than the start. Unless the start is that "
                "poor, the evaluator rewards answers that it should check."
            )
        if not self._start_earns_nothing and (level := self._probes_that(0, "senseless")):
            yield f"A program that {level} scores as well as the start. {REMEDY}"
        if not self._scores:
            return
        if self._start_earns_nothing and all(self._against_start(p) == 0 for p in self._probes):
            yield (
                "Every program that was tried scores the same as the start. Make sure that a good "
                "one scores better: atoll eval TASK PROGRAM"
            )

    def _of_scores(self) -> Iterator[str]:
        limit = self._task.spec.limits.seconds
        slowest = max(result.seconds for result in (*self._repeats, *self._splits.values()))
        if self._scores and slowest > limit / 2 and not self._task.spec.build:
            yield (
                f"Evaluating the start took {slowest:.3g} s, and limits.seconds is {limit:g}. "
                "A somewhat slower program, or a busy machine, would run out of time."
            )
        low, high = self._objective.range or (-math.inf, math.inf)
        if not all(low <= score <= high for score in self._scores):
            yield f"The start's score lies outside objective.range, [{low:g}, {high:g}]."

    def _of_held_out_splits(self) -> Iterator[str]:
        held_out = {split: result for split, result in self._splits.items() if split != "search"}
        # Counts of passed tests can well be equal, but hardly scores with many digits.
        if not self.is_noisy and self._scores and self._scores[0] != round(self._scores[0], 4):
            same = [split for split, result in held_out.items() if result.score == self._scores[0]]
            if same:
                yield (
                    f"The start scores exactly the same on search and {', '.join(same)}. If the "
                    "evaluator ignores `split`, nothing is held out."
                )
        for path in self._task.public:
            if (stem := PurePosixPath(path).stem) in held_out:
                yield f"{path} is public, though it is named after the held-out split {stem}."

    def _of_editing(self) -> Iterator[str]:
        task, editable = self._task, Editable.of(self._task)
        for pattern in unmatched(task):
            yield f"editable: {pattern!r} matches no file yet, so it only lets agents add some."
        built = [path for path in task.program if _is_compiled(task.program[path])]
        if built and task.spec.build:
            yield (
                f"The program holds compiled files, such as {built[0]}. Delete those that `build` "
                "makes, or an old one may be scored in place of an agent's source."
            )
        for path in filter(editable.allows, task.program):
            if WORD + b"START" in task.program[path] and path not in editable.marked:
                yield (
                    f"{path} mentions EVOLVE-BLOCK-START but has no block, so all of it may be "
                    "edited. A marker needs a comment line of its own."
                )

    @property
    def _start_earns_nothing(self) -> bool:
        """Whether the start has the worst score, which any broken program may then share."""
        ends = self._objective.range or ((0,) if self._objective.goal == "maximize" else ())
        return bool(ends) and set(self._scores) == {min(ends, key=self._objective.fitness)}

    def _probes_that(self, comparison: int, *kinds: str) -> str:
        found = (p for p in self._probes if self._against_start(p) == comparison)
        return ", or ".join(probe.program for probe in found if probe.kind in kinds)

    def _against_start(self, probe: Probed) -> int | None:
        """1 for better, -1 for worse, and 0 within the noise. None where either has no score."""
        if probe.result.score is None or not self._scores:
            return None
        start, noise = mean(self._scores), max(self._scores) - min(self._scores)
        gain = self._objective.fitness(probe.result.score) - self._objective.fitness(start)
        if abs(gain) <= noise or not differ([start, probe.result.score]):
            return 0
        return 1 if gain > 0 else -1


def _is_compiled(content: bytes) -> bool:
    """ELF, Java's classes, Mach-O."""
    return content.startswith((b"\x7fELF", b"\xca\xfe\xba\xbe", b"\xcf\xfa\xed\xfe"))
