"""A task's limits and its candidate, in the sandbox's terms."""

from pathlib import PurePosixPath

from atoll.sandbox.interface import Compartment, Files, Job, Limits
from atoll.tasks.runtime.program import Program
from atoll.tasks.shipping import CANDIDATE_MODULE
from atoll.tasks.task import Task

GRACE_SECONDS = 5
"""How long an evaluator outlives the time limit, to say who used the time up."""
REPLY_MB = 1024
"""Room for an evaluator to decode the largest reply, so that a candidate cannot starve it."""


def candidate_job(task: Task, program: Files, built: Files, limits: Limits, lean: bool) -> Job:
    harness = harness_of(task)
    files = {path: built[path] for path in built if path.partition("/")[0] not in harness}
    layout = {
        "paths": list(program),
        "entry_file": Program(program, task.main_file).entry_file,
        "harness": next(iter(harness), None),
    }
    entry = f"{CANDIDATE_MODULE}:serve"
    return Job(Compartment.CANDIDATE, entry, layout, limits, {**files, **harness}, lean=lean)


def harness_of(task: Task) -> Files:
    path = task.spec.harness
    return {PurePosixPath(path).name: task.private[path]} if path else {}


def limits_of(task: Task, seconds: float) -> Limits:
    allowed = task.spec.limits
    return Limits(seconds, allowed.memory_mb, allowed.processes, allowed.disk_mb)


def evaluator_limits(candidate: Limits) -> Limits:
    return Limits(
        seconds=candidate.seconds + GRACE_SECONDS,
        memory_mb=candidate.memory_mb + REPLY_MB,
        processes=max(candidate.processes, 128),
        disk_mb=candidate.disk_mb,
        output_mb=1024,
    )
