"""Evaluations and analyses of one task, each in its compartment of the task's sandbox."""

import dataclasses
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import TypeAlias

from pydantic import ValidationError

from atoll.sandbox.interface import Compartment, Files, Job, Limits, Plain, Result, Sandbox
from atoll.sandbox.opening import open_sandbox
from atoll.tasks import replies
from atoll.tasks.building import build_failure, build_job
from atoll.tasks.compiling import Compiled, worth_compiling
from atoll.tasks.lean import is_lean
from atoll.tasks.results import (
    Analysis,
    Ancestor,
    Evaluation,
    EvaluatorError,
    Failure,
    Finalist,
    NoVerdict,
)
from atoll.tasks.runtime.errors import cause_of_death
from atoll.tasks.runtime.program import Program
from atoll.tasks.runtime.text import DETAIL_CHARS, clip, paragraphs, printed_by
from atoll.tasks.shipping import (
    ANALYSIS_MODULE,
    CANDIDATE_MODULE,
    EVALUATOR_MODULE,
    setup_for,
)
from atoll.tasks.spec import SpecError
from atoll.tasks.task import Task

AskModel: TypeAlias = Callable[..., Awaitable[str]]
"""Takes a prompt, and maybe the text of a JSON Schema. Gives the reply, or raises NoVerdict."""
Progress: TypeAlias = Callable[[str], None]

PROGRESS_CHARS = 200
GRACE_SECONDS = 5
"""How long an evaluator outlives the time limit, to say who used the time up."""
REPLY_MB = 1024
"""Room for an evaluator to decode the largest reply, so that a candidate cannot starve it."""
WORKSPACE_TOO_LARGE = "The workspace grew too large to keep, so the script's changes were undone."


@asynccontextmanager
async def open_lab(
    task: Task,
    *,
    seed: int,
    hidden: Sequence[Path] = (),
    prepared: bool = False,
    judge: str | None = None,
) -> AsyncIterator["Lab"]:
    """Start the task's sandbox, check its evaluator and, unless `prepared`, run its `prepare`.

    `judge` names the model that the evaluator can ask. Raises SpecError for a faulty evaluator,
    and SandboxError.
    """
    for _ in range(2):
        async with open_sandbox(setup_for(task, hidden)) as sandbox:
            lab = Lab(task, sandbox, seed, judge)
            await lab._open(prepared)
            if lab.task.spec.requirements == task.spec.requirements:
                yield lab
                return
        spec = task.spec.model_copy(update={"requirements": lab.task.spec.requirements})
        task = dataclasses.replace(task, spec=spec)
    raise SpecError(f"{lab._evaluator}: prepare must ask for all its requirements at once.")


class Lab:
    """Its methods may run concurrently. SandboxError and errors of `ask_model` pass through."""

    def __init__(self, task: Task, sandbox: Sandbox, seed: int, judge: str | None) -> None:
        self.task = task
        self._judge = judge
        self._sandbox = sandbox
        self._seed = seed
        self._hooks: list[str] = []
        self._is_lean = False

    @property
    def sandbox(self) -> str:
        """The kind in use."""
        return self._sandbox.kind

    @property
    def selects(self) -> bool:
        """Whether the evaluator picks the winner itself."""
        return "select" in self._hooks

    async def evaluate(
        self, program: Files, split: str, ask_model: AskModel | None = None
    ) -> Evaluation:
        spec = self.task.spec
        if split not in spec.splits:
            raise SpecError(
                f"{self.task.name} has no split {split!r}. It has: {', '.join(spec.splits)}."
            )
        outcome, seconds = await self._call("evaluate", split, program, ask_model)
        return replies.evaluation(outcome, spec.objective.metric, seconds)

    async def analyse(self, code: str, workspace: Files) -> Analysis:
        limits = self._limits(self.task.spec.limits.analysis_seconds)
        entry = f"{ANALYSIS_MODULE}:run"
        result = await self._sandbox.run(
            Job(Compartment.ANALYSIS, entry, code, limits, workspace, collect=True)
        )
        ending = result.ending
        finished = isinstance(result.value, bool) and not ending.exceeded
        notes = [] if finished else [f"The script {_death(result, limits)}."]
        if result.files is None:
            notes.append(WORKSPACE_TOO_LARGE)
        return Analysis(
            ok=finished and result.value,
            output=paragraphs(ending.output, *notes) if notes else ending.output,
            workspace=workspace if result.files is None else result.files,
            seconds=ending.seconds,
        )

    async def select(self, finalists: Sequence[Finalist]) -> int:
        """Return the id of the finalist that the evaluator picks. Raises EvaluatorError."""
        chosen = await self._value_of("select", _as_plain(finalists))
        if type(chosen) is not int or chosen not in [finalist.id for finalist in finalists]:
            raise EvaluatorError(f"{self._evaluator}: select picked none of the finalists.")
        return chosen

    async def report(
        self,
        program: Files,
        ask_model: AskModel | None = None,
        *,
        lineage: Sequence[Ancestor] = (),
        finalists: Sequence[Finalist] = (),
        progress: Progress | None = None,
    ) -> Files:
        """Return the evaluator's artifacts for the winner. Raises EvaluatorError."""
        if "report" not in self._hooks:
            return {}
        known = {
            "lineage": list(map(dataclasses.asdict, lineage)),
            "finalists": _as_plain(finalists),
        }
        artifacts = await self._value_of("report", known, program, ask_model, progress)
        try:
            return replies.Report(artifacts=artifacts).artifacts
        except ValidationError as error:
            problems = replies.problems(error)
            raise EvaluatorError(f"{self._evaluator}: report failed.\n{problems}") from None

    @property
    def _evaluator(self) -> Path:
        return self.task.source.parent / self.task.spec.evaluator

    async def _open(self, prepared: bool) -> None:
        await self._share({})
        sources = worth_compiling(self.task)
        request = prepared, sources
        outcome, _ = await self._call("open", request, None if prepared else self.task.program)
        if failure := outcome.failure:
            # `Rejected` speaks of the user's settings; anything else is a fault in the file.
            culprit = self.task.name if failure.blame == "candidate" else self._evaluator
            raise SpecError(f"{culprit}: {clip(failure.detail, DETAIL_CHARS)}")
        shared = self.task.public, self.task.private
        try:
            opening = replies.Opening.model_validate(outcome.value)
            bytecode = Compiled.model_validate(outcome.value).files(sources)
            if opening.changes:
                self.task = replies.prepared(self.task, opening.changes)
        except ValueError as error:
            why = replies.problems(error) if isinstance(error, ValidationError) else error
            raise SpecError(f"{self._evaluator}: prepare returned something wrong: {why}") from None
        self._hooks = opening.hooks
        if self._harness().keys() & self.task.program.keys():
            raise SpecError(
                f"{self.task.source}: the harness has the name of a file of the program. Rename it."
            )
        for path in (*self.task.program, *self.task.public, *self.task.private):
            if path.partition("/")[0] in self.task.spec.data:
                raise SpecError(f"{self._evaluator}: prepare gave {path!r} a name from data.")
        if bytecode or (self.task.public, self.task.private) != shared:
            await self._share(bytecode)

    async def _share(self, bytecode: Files) -> None:
        # The evaluator works among the private files, so those that `prepare` made go there too.
        files = {**self.task.public, **self.task.private}
        await self._sandbox.share(self.task.public, {**bytecode, **files})
        self._is_lean = is_lean(files, beside=self.task.program)

    async def _value_of(
        self,
        verb: str,
        argument: Plain,
        program: Files | None = None,
        ask_model: AskModel | None = None,
        progress: Progress | None = None,
    ) -> Plain:
        outcome, _ = await self._call(verb, argument, program, ask_model, progress)
        if outcome.failure:
            detail = clip(outcome.failure.detail, DETAIL_CHARS)
            raise EvaluatorError(f"{self._evaluator}: {verb} failed.\n{detail}")
        return outcome.value

    async def _call(
        self,
        verb: str,
        argument: Plain,
        program: Files | None = None,
        ask_model: AskModel | None = None,
        progress: Progress | None = None,
    ) -> tuple[replies.Outcome, float]:
        """Run a method of `hooks.Evaluator`, and return its outcome with the seconds it took."""
        allowed = self.task.spec.limits
        hook_seconds = allowed.hook_seconds or max(allowed.seconds, allowed.analysis_seconds)
        limits = self._limits(allowed.seconds if verb == "evaluate" else hook_seconds)
        built, build_seconds = await self._build(verb, program)
        if isinstance(built, Failure):
            return replies.Outcome(failure=built), build_seconds
        job = self._evaluator_job(verb, argument, program, built, limits)
        result = await self._sandbox.run(job, partial(_answer, ask_model, progress))
        stated = dataclasses.replace(job.limits, seconds=limits.seconds)
        return _outcome(result, stated), build_seconds + result.ending.seconds

    async def _build(self, verb: str, program: Files | None) -> tuple[Files | Failure, float]:
        """Return the program's files as its build leaves them, and the seconds that took."""
        spec = self.task.spec
        # `prepare` may yet replace the starting program, which therefore need not build.
        if program is None or spec.build is None or verb == "open":
            return program or {}, 0.0
        job = build_job(spec.build, program, self._limits(spec.limits.build_seconds))
        result = await self._sandbox.run(job)
        failure = build_failure(job, result, self.sandbox)
        return failure or result.files or {}, result.ending.seconds

    def _evaluator_job(
        self, verb: str, argument: Plain, program: Files | None, built: Files, limits: Limits
    ) -> Job:
        task = self.task
        alone = task.spec.limits.alone and program is not None
        # Both or neither, since an array from one would make the other import NumPy.
        lean = self._is_lean and is_lean(program or {}, beside=task.public)
        candidate = None if program is None else self._candidate_job(program, built, limits, lean)
        order = {
            "verb": verb,
            "argument": argument,
            "evaluator": task.spec.evaluator,
            "program": dict(program or {}),
            "initial": dict(task.program),
            "main_file": task.main_file,
            "description": task.description,
            "params": task.spec.params,
            "seed": self._seed,
            "judge": self._judge,
            "cores": self._sandbox.slots if alone else 1,
            "limits": dataclasses.asdict(limits),
            "full_feedback": task.spec.feedback == "full",
        }
        return Job(
            Compartment.EVALUATOR,
            f"{EVALUATOR_MODULE}:run",
            order,
            _evaluator_limits(limits),
            candidate=candidate,
            alone=alone,
            lean=lean,
        )

    def _candidate_job(self, program: Files, built: Files, limits: Limits, lean: bool) -> Job:
        harness = self._harness()
        files = {path: built[path] for path in built if path.partition("/")[0] not in harness}
        layout = {
            "paths": list(program),
            "entry_file": Program(program, self.task.main_file).entry_file,
            "harness": next(iter(harness), None),
        }
        entry = f"{CANDIDATE_MODULE}:serve"
        return Job(Compartment.CANDIDATE, entry, layout, limits, {**files, **harness}, lean=lean)

    def _harness(self) -> Files:
        path = self.task.spec.harness
        return {PurePosixPath(path).name: self.task.private[path]} if path else {}

    def _limits(self, seconds: float) -> Limits:
        allowed = self.task.spec.limits
        return Limits(seconds, allowed.memory_mb, allowed.processes, allowed.disk_mb)


async def _answer(ask_model: AskModel | None, progress: Progress | None, question: Plain) -> Plain:
    match question:
        case {"progress": str(text)} if progress:
            progress(text[:PROGRESS_CHARS])
            return None
        case [str()] | [str(), str()] if ask_model:
            try:
                return {"text": await ask_model(*question)}
            except NoVerdict as error:
                return {"error": str(error)}
    return {"error": "ask_model has no model to ask here"}


def _as_plain(finalists: Sequence[Finalist]) -> Plain:
    return [
        {
            "id": finalist.id,
            "score": finalist.score,
            "metrics": dict(finalist.metrics),
            "files": dict(finalist.program),
            "artifacts": dict(finalist.artifacts),
        }
        for finalist in finalists
    ]


def _evaluator_limits(candidate: Limits) -> Limits:
    return Limits(
        seconds=candidate.seconds + GRACE_SECONDS,
        memory_mb=candidate.memory_mb + REPLY_MB,
        processes=max(candidate.processes, 128),
        disk_mb=candidate.disk_mb,
        output_mb=1024,
    )


def _death(result: Result, limits: Limits) -> str:
    return cause_of_death(result.ending, limits) or "ended without a result"


def _outcome(result: Result, limits: Limits) -> replies.Outcome:
    """Read an evaluator job's result. A failure's detail gains what the evaluator printed."""
    if result.value is None or result.ending.exceeded:
        # Its exit status could carry hidden data or a value that the candidate chose.
        cause = cause_of_death(result.ending, limits, guarded=True) or "ended without a result"
        detail = f"The evaluator {_death(result, limits)}."
        outcome = replies.Outcome(failure=Failure("evaluator", f"The evaluator {cause}.", detail))
    else:
        try:
            outcome = replies.Outcome.model_validate(result.value)
        except ValidationError as error:
            outcome = replies.Outcome(failure=replies.wrong_reply(error))
    if outcome.failure:
        output = printed_by("The evaluator", result.ending.output)
        detail = paragraphs(outcome.failure.detail, output)
        outcome.failure = dataclasses.replace(outcome.failure, detail=detail)
    return outcome
