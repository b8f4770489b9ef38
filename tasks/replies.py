"""Checks on what an evaluator sends back. They run on the host: a task may be a stranger's."""

import dataclasses
import math
import re
from collections.abc import Collection
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import AfterValidator, BaseModel, ValidationError

from atoll.sandbox.interface import Files, Limits, Result
from atoll.tasks.results import Evaluation, Failure
from atoll.tasks.runtime.errors import cause_of_death
from atoll.tasks.runtime.text import DETAIL_CHARS, clip, paragraphs, printed_by
from atoll.tasks.spec import Spec
from atoll.tasks.task import Task

# One part of a path that means the same on Linux, macOS and Windows.
_PART = re.compile(r'[^\x00-\x1f\x7f-\x9f\\:*?"<>|]*[^\x00-\x20\x7f-\x9f\\:*?"<>|.]')
_PART_BYTES = 255
_PATH_CHARS = 1024
_ADVICE = {
    "ModuleNotFoundError:": "The sandbox has NumPy and the packages named in `requirements`.",
    "TypeError: .* (Series|DataFrame) is not plain data": "Pass its `.to_numpy()`.",
    "FileNotFoundError:": (
        "An evaluator has the task's folder and the files named in `public`, `params` and `data`. "
        "A program has only its own files and the public ones."
    ),
}


def _checked_files(files: dict[str, bytes]) -> dict[str, bytes]:
    for path in files:
        parts = path.split("/")
        if len(path) > _PATH_CHARS or not all(
            len(part.encode()) <= _PART_BYTES and _PART.fullmatch(part) for part in parts
        ):
            raise ValueError(f"{path[:200]!r} is not a plain relative path, such as 'plots/a.svg'")
    _refuse_nesting(files)
    return files


def _refuse_nesting(paths: Collection[str]) -> None:
    for path in paths:
        if any(str(folder) in paths for folder in PurePosixPath(path).parents):
            raise ValueError(f"{path!r} lies inside another of the files")


SafeFiles: TypeAlias = Annotated[dict[str, bytes], AfterValidator(_checked_files)]
"""Files that can be written under a folder as they are named. Text becomes UTF-8."""


def _with_advice(failure: Failure) -> Failure:
    """Code that works on its author's machine most often fails for what the sandbox lacks."""
    last_line = failure.detail.rstrip().rpartition("\n")[2]
    advice = next((text for sign, text in _ADVICE.items() if re.match(sign, last_line)), None)
    return dataclasses.replace(failure, detail=f"{failure.detail}\n{advice}") if advice else failure


class Outcome(BaseModel):
    """How one call of an evaluator's function ended."""

    value: Any = None
    failure: Annotated[Failure, AfterValidator(_with_advice)] | None = None
    printed: str = ""
    """What the candidate printed before it had hidden input."""
    loaded_numpy: bool = False


class Scores(BaseModel):
    metrics: dict[str, bool | float | None]
    feedback: str
    artifacts: SafeFiles


class Report(BaseModel):
    artifacts: SafeFiles


class Changes(BaseModel):
    """What `prepare` may return."""

    program: SafeFiles | bytes | None = None
    description: str | None = None
    public: SafeFiles = {}
    private: SafeFiles = {}
    objective: dict[str, Any] = {}
    splits: list[str] | None = None
    requirements: list[str] = []
    isolation: Literal["separate", "shared"] | None = None
    notes: list[str] = []


class Opening(BaseModel):
    hooks: list[str]
    changes: dict[str, Any]


def problems(error: ValidationError) -> str:
    lines = (
        f"{'.'.join(map(str, problem['loc']))}: {problem['msg'].removeprefix('Value error, ')}"
        for problem in error.errors()
    )
    return clip("\n".join(lines))


def wrong_reply(error: ValidationError) -> Failure:
    detail = f"The evaluator's result is not valid.\n{problems(error)}"
    return Failure("evaluator", "The evaluator gave no valid result.", detail)


def death(result: Result, limits: Limits) -> str:
    return cause_of_death(result.ending, limits) or "ended without a result"


def outcome_of(result: Result, limits: Limits) -> Outcome:
    """Read an evaluator job's result. A failure's detail gains what the evaluator printed."""
    if result.value is None or result.ending.exceeded:
        # Its exit status could carry hidden data or a value that the candidate chose.
        cause = cause_of_death(result.ending, limits, guarded=True) or "ended without a result"
        detail = f"The evaluator {death(result, limits)}."
        outcome = Outcome(failure=Failure("evaluator", f"The evaluator {cause}.", detail))
    else:
        try:
            outcome = Outcome.model_validate(result.value)
        except ValidationError as error:
            outcome = Outcome(failure=wrong_reply(error))
    if outcome.failure:
        output = printed_by("The evaluator", result.ending.output)
        detail = paragraphs(outcome.failure.detail, output)
        outcome.failure = dataclasses.replace(outcome.failure, detail=detail)
    return outcome


def prepared(task: Task, returned: dict[str, Any]) -> Task:
    """Apply what `prepare` returned. Raises ValueError, saying what is wrong with it."""
    if unknown := sorted(returned.keys() - Changes.model_fields):
        raise ValueError(f"{unknown[0]!r} is not one of {', '.join(Changes.model_fields)}")
    changes = Changes.model_validate(returned)
    settings = task.spec.model_dump(exclude_unset=True)
    settings["objective"] |= changes.objective
    if changes.splits is not None:
        settings["splits"] = changes.splits
    settings["isolation"] = changes.isolation or task.spec.isolation
    settings["requirements"] = list(dict.fromkeys(task.spec.requirements + changes.requirements))
    program, main_file = _starting_program(task, changes.program)
    public = {**task.public, **changes.public}
    if both := sorted(public.keys() & program.keys()):
        raise ValueError(f"{both[0]!r} is both a public file and part of the program")
    if taken := sorted(changes.private.keys() & public.keys()):
        raise ValueError(f"{taken[0]!r} is both a public file and a private one")
    private = {**task.private, **changes.private}
    for others in (program, private):
        _refuse_nesting({*public, *others})
    return dataclasses.replace(
        task,
        spec=Spec.model_validate(settings),
        description=task.description if changes.description is None else changes.description,
        program=program,
        main_file=main_file,
        public=public,
        private=private,
        notes=(*task.notes, *map(clip, changes.notes[:20])),
    )


def _starting_program(task: Task, program: Files | bytes | None) -> tuple[Files, str | None]:
    if program is None:
        return task.program, task.main_file
    if not isinstance(program, bytes):
        return program, task.main_file if set(program) == {task.main_file} else None
    if task.main_file is None:
        raise ValueError("program must be a dict of files, since the task's program is a folder")
    return {task.main_file: program}, task.main_file


def evaluation(outcome: Outcome, metric: str, seconds: float) -> Evaluation:
    printed = printed_by("The program", outcome.printed)
    if outcome.failure:
        return _failed(outcome.failure, printed, seconds=seconds)
    try:
        scores = Scores.model_validate(outcome.value)
    except ValidationError as error:
        return _failed(wrong_reply(error), printed, seconds=seconds)
    feedback = clip(scores.feedback)
    if failure := _unusable_objective(scores, metric):
        return _failed(failure, printed, feedback=feedback, seconds=seconds)
    metrics = {
        name: float(value) if value is not None and math.isfinite(value) else None
        for name, value in scores.metrics.items()
    }
    feedback = paragraphs(feedback, printed)
    return Evaluation(metrics[metric], None, metrics, feedback, scores.artifacts, seconds)


def _failed(failure: Failure, printed: str, *, feedback: str = "", seconds: float) -> Evaluation:
    message = paragraphs(clip(failure.message), printed)
    detail = paragraphs(clip(failure.detail, DETAIL_CHARS), printed)
    failure = Failure(failure.blame, message, detail)
    return Evaluation(None, failure, feedback=feedback, seconds=seconds)


def _unusable_objective(scores: Scores, metric: str) -> Failure | None:
    if metric not in scores.metrics:
        message = f"The evaluator's result has no `{metric}`."
        held = ", ".join(scores.metrics) or "no metric"
        return Failure("evaluator", message, f"{message} It has {held}; see objective.metric.")
    score = scores.metrics[metric]
    if score is None or isinstance(score, bool):
        message = f"The objective `{metric}` is {'not a number' if score is None else 'a boolean'}."
        return Failure("evaluator", message, message)
    if not math.isfinite(score):
        message = f"The objective `{metric}` came out as {score}, and it must be finite."
        return Failure("candidate", message, message)
    return None
