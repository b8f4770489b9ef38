"""The functions that Atoll calls."""

import json
import signal
from dataclasses import asdict, replace
from typing import Any

from atoll.tasks.runtime import Candidate, Context, Rejected

from . import attempts
from .plan import FOLDER, PLAN, Plan
from .stage import PRIVATE
from .trial import Trial
from .verdict import Verdict

MARGIN_SECONDS = 0.1
"""Ends a shared process before the evaluator's own time is up, so that the program is blamed."""


def prepare(context: Context) -> dict[str, Any]:
    plan, objection = _plan(), None
    if plan.isolation != "shared":
        assert context.start is not None
        trial = Trial(plan, context.start)
        try:
            objection = trial.objection()
        except attempts.Unloadable as error:
            raise Rejected(f"{plan.evaluator} fails before it scores anything.\n{error}") from None
        if objection and plan.isolation:
            raise Rejected(f"isolation cannot be separate, because {objection}.")
        objects = sorted(trial.objects)
        plan = replace(plan, isolation="shared" if objection else "separate", objects=objects)
    return {
        "isolation": plan.isolation,
        "notes": [f"The program cannot be kept apart, because {objection}."] if objection else [],
        "private": {f"{FOLDER}/{PLAN}": json.dumps(asdict(plan))},
    }


def evaluate(candidate: Candidate, split: str) -> dict[str, Any]:
    plan = _plan()
    if plan.program not in candidate.files:
        raise Rejected(f"The program must be the one file {plan.program}.")
    verdict = (_shared if plan.isolation == "shared" else _separate)(plan, candidate)
    if verdict.failed:
        raise Rejected(verdict.feedback)
    built_in = {"complexity": len(candidate.source)} if plan.tool == "OpenEvolve" else {}
    axes = {name: value for name, value in built_in.items() if name in plan.features}
    return {**axes, **verdict.metrics, "feedback": verdict.feedback, "artifacts": verdict.artifacts}


def _plan() -> Plan:
    return Plan(**json.loads((PRIVATE / FOLDER / PLAN).read_bytes()))


def _separate(plan: Plan, candidate: Candidate) -> Verdict:
    records = attempts.new_records()
    verdict = attempts.separate(plan, candidate, records)
    if breaches := records.read("breaches"):
        return Verdict.failure(
            "The program runs apart from its evaluator, and must be used as the starting program "
            f"is, with plain data. With this one, {breaches[0]}."
        )
    return verdict


def _shared(plan: Plan, candidate: Candidate) -> Verdict:
    seconds_left, _ = signal.getitimer(signal.ITIMER_REAL)
    return attempts.in_a_fork(
        lambda: attempts.shared(plan, candidate), seconds_left - MARGIN_SECONDS
    )
