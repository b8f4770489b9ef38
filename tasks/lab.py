"""Evaluations and analyses of one task, each in its compartment of the task's sandbox."""

import dataclasses
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import TypeAlias

from pydantic import ValidationError

from atoll.sandbox.interface import Compartment, Files, Job, Limits, Plain, Sandbox, Setup
from atoll.sandbox.opening import open_sandbox
from atoll.sandbox.wire import WireError
from atoll.tasks import replies
from atoll.tasks.building import build_failure, build_job
from atoll.tasks.compiling import Compiled, worth_compiling
from atoll.tasks.jobs import candidate_job, evaluator_limits, harness_of, limits_of
from atoll.tasks.lean import LeanServers
from atoll.tasks.results import (
    Analysis,
    Ancestor,
    Evaluation,
    EvaluatorError,
    Failure,
    Finalist,
    NoVerdict,
)
from atoll.tasks.runtime.text import DETAIL_CHARS, clip, paragraphs
from atoll.tasks.shipping import (
    ANALYSIS_MODULE,
    EVALUATOR_MODULE,
    setup_for,
)
from atoll.tasks.spec import SpecError
from atoll.tasks.task import Task

AskModel: TypeAlias = Callable[..., Awaitable[str]]
"""Takes a prompt, and maybe the text of a JSON Schema. Gives the reply, or raises NoVerdict."""
Progress: TypeAlias = Callable[[str], None]

PROGRESS_CHARS = 200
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
        setup = setup_for(task, hidden)
        async with open_sandbox(setup) as sandbox:
            lab = Lab(task, sandbox, setup, seed, judge)
            await lab._open(prepared)
            if lab.task.spec.requirements == task.spec.requirements:
                yield lab
                return
        spec = task.spec.model_copy(update={"requirements": lab.task.spec.requirements})
        task = dataclasses.replace(task, spec=spec)
    raise SpecError(f"{lab._evaluator}: prepare must ask for all its requirements at once.")


class Lab:
    """Its methods may run concurrently. SandboxError and errors of `ask_model` pass through."""

    def __init__(
        self, task: Task, sandbox: Sandbox, setup: Setup, seed: int, judge: str | None
    ) -> None:
        self.task = task
        self._judge = judge
        self._sandbox = sandbox
        self._seed = seed
        self._hooks: list[str] = []
        self._lean_preload = setup.lean_preload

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
        limits = limits_of(self.task, self.task.spec.limits.analysis_seconds)
        entry = f"{ANALYSIS_MODULE}:run"
        lean = self._lean.suit_analysis(code, workspace)
        result = await self._sandbox.run(
            Job(Compartment.ANALYSIS, entry, code, limits, workspace, collect=True, lean=lean)
        )
        ending = result.ending
        finished = isinstance(result.value, bool) and not ending.exceeded
        notes = [] if finished else [f"The script {replies.death(result, limits)}."]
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
        if harness_of(self.task).keys() & self.task.program.keys():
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
        self._lean = LeanServers(self.task, self._lean_preload)

    async def _value_of(
        self,
        verb: str,
        argument: Plain,
        program: Files | None = None,
        ask_model: AskModel | None = None,
        progress: Progress | None = None,
    ) -> Plain:
        try:
            outcome, _ = await self._call(verb, argument, program, ask_model, progress)
        except WireError as error:
            raise EvaluatorError(
                f"{self._evaluator}: {verb} cannot be given the finalists: {error}. "
                "Return smaller artifacts."
            ) from None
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
        limits = limits_of(self.task, allowed.seconds if verb == "evaluate" else hook_seconds)
        built, build_seconds = await self._build(verb, program)
        if isinstance(built, Failure):
            return replies.Outcome(failure=built), build_seconds
        job = self._evaluator_job(verb, argument, program, built, limits)
        result = await self._sandbox.run(job, partial(_answer, ask_model, progress))
        stated = dataclasses.replace(job.limits, seconds=limits.seconds)
        outcome = replies.outcome_of(result, stated)
        if outcome.loaded_numpy:
            self._lean.expect_arrays()
        return outcome, build_seconds + result.ending.seconds

    async def _build(self, verb: str, program: Files | None) -> tuple[Files | Failure, float]:
        """Return the program's files as its build leaves them, and the seconds that took."""
        spec = self.task.spec
        # `prepare` may yet replace the starting program, which therefore need not build.
        if program is None or spec.build is None or verb == "open":
            return program or {}, 0.0
        job = build_job(spec.build, program, limits_of(self.task, spec.limits.build_seconds))
        result = await self._sandbox.run(job)
        failure = build_failure(job, result, self.sandbox)
        return failure or result.files or {}, result.ending.seconds

    def _evaluator_job(
        self, verb: str, argument: Plain, program: Files | None, built: Files, limits: Limits
    ) -> Job:
        task = self.task
        alone = task.spec.limits.alone and program is not None
        lean = self._lean.suit_candidate(program or {})
        candidate = None if program is None else candidate_job(task, program, built, limits, lean)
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
            evaluator_limits(limits),
            candidate=candidate,
            alone=alone,
            lean=self._lean.suit_evaluator(program or {}),
        )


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
