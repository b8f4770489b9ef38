"""Trying a task out before anything is spent on it. No model is asked, and no key is needed."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from atoll.agentsys.authoring.checkup import Access, Checkup, Probed, Result
from atoll.agentsys.authoring.diagnosis import Diagnosis
from atoll.agentsys.authoring.probes import probes
from atoll.agentsys.authoring.rehearsal import FirstRequest, first_request, without_own_policy
from atoll.agentsys.engine.halt import StartFailed
from atoll.agentsys.engine.preflight import Cast, check_search
from atoll.agentsys.engine.together import together
from atoll.sandbox.interface import Files
from atoll.tasks.editable import Editable
from atoll.tasks.lab import Lab, open_lab
from atoll.tasks.results import Evaluation, NoVerdict
from atoll.tasks.task import Task

FEWEST_REPEATS = 2
MOST_REPEATS = 6
REPEAT_SECONDS = 10
"""After this long, no more repeats are begun than the fewest."""


@dataclass(frozen=True, slots=True)
class _Draw:
    evaluation: Evaluation
    result: Result


async def check(task: Task) -> Checkup:
    """Raises SpecError for a task that is wrongly put together, and SandboxError."""
    cast = Cast.of(task.spec, need_keys=False)
    check_search(without_own_policy(task))
    async with open_lab(task, seed=secrets.randbits(63), judge=cast.judge.spec.name) as lab:
        task, editable = lab.task, Editable.of(lab.task)
        draws = await _repeat(lab)
        prompt = await _prompt(lab, cast, draws)
        repeats = [draw.result for draw in draws]
        splits = {
            split: repeats[0]
            if split == "search"
            else (await _draw(lab, task.program, split)).result
            for split in task.spec.splits
        }
        tried = list(probes(task.program, editable)) if prompt else []
        results = await together(_draw(lab, probe.program, "search") for probe in tried)
    probed = [Probed(p.name, p.kind, d.result) for p, d in zip(tried, results, strict=True)]
    diagnosis = Diagnosis(
        task, splits, repeats, probed, cast.judge.spec.name, would_begin=bool(prompt)
    )
    return Checkup(
        task=task.name,
        sandbox=lab.sandbox,
        metric=task.spec.objective.metric,
        goal=task.spec.objective.goal,
        splits=splits,
        repeats=repeats,
        noisy=diagnosis.is_noisy,
        seconds=median(result.seconds for result in repeats),
        access=Access.of(task, editable),
        prompt=prompt,
        probes=probed,
        notices=list(task.notices),
        warnings=list(diagnosis.warnings()),
        problems=list(diagnosis.problems()),
    )


async def _repeat(lab: Lab) -> list[_Draw]:
    """One after another, so that they do not slow each other."""
    draws: list[_Draw] = []
    while len(draws) < MOST_REPEATS:
        draws.append(await _draw(lab, lab.task.program, "search"))
        is_slow = sum(draw.result.seconds for draw in draws) > REPEAT_SECONDS
        if draws[-1].result.score is None or (is_slow and len(draws) >= FEWEST_REPEATS):
            break
    return draws


async def _draw(lab: Lab, program: Files, split: str) -> _Draw:
    questions = []

    async def decline(*question: str) -> str:
        questions.append(question)
        raise NoVerdict("`atoll check` asks no model.")

    evaluation = await lab.evaluate(program, split, decline)
    # What an evaluator makes of a refusal is not what it would have made of a verdict.
    if questions:
        return _Draw(evaluation, Result(None, None, True, evaluation.seconds))
    error = evaluation.failure.detail if evaluation.failure else None
    return _Draw(evaluation, Result(evaluation.score, error, False, evaluation.seconds))


async def _prompt(lab: Lab, cast: Cast, draws: Sequence[_Draw]) -> FirstRequest | None:
    is_judged = draws[-1].result.needs_judge
    try:
        return await first_request(lab, cast, [] if is_judged else [d.evaluation for d in draws])
    except StartFailed:
        return None
