"""A task's `build`: the job that runs it, and what is said when it fails.

It is a job of its own, over before the evaluator starts. So all that it prints may be shown, and
each process of the candidate gets its own copy of the products.
"""

import shlex

from atoll.sandbox.interface import Compartment, Files, Job, Limits, Result
from atoll.tasks.results import Failure
from atoll.tasks.runtime.errors import cause_of_death
from atoll.tasks.runtime.server import COMMAND_NOT_RUN
from atoll.tasks.runtime.text import paragraphs

BUILD_MODULE = "atoll.tasks.runtime.build"

_SHELL = ["sh", "-c"]
_TOO_LARGE = (
    "left more than 2,000 files or 32 MB. "
    "Have it write intermediate files to $TMPDIR, or remove them"
)
_REMEDIES = {
    "docker": "Name an image that has it in sandbox.image, or add it in a sandbox.dockerfile.",
    "native": "Install it under /usr, or name the folder that holds its bin in sandbox.tools.",
}


def build_job(command: list[str] | str, program: Files, limits: Limits) -> Job:
    argv = [*_SHELL, command] if isinstance(command, str) else command
    return Job(Compartment.CANDIDATE, f"{BUILD_MODULE}:run", argv, limits, program, collect=True)


def build_failure(job: Job, result: Result, sandbox: str) -> Failure | None:
    problem = _problem(result, job.limits)
    if problem is None:
        return None
    output = result.ending.output.strip()
    message = paragraphs(f"The build {problem}.\n$ {_as_typed(job.argument)}", output)
    # Make has one status for all failures, and quotes that of the command.
    if result.value == COMMAND_NOT_RUN or output.endswith(f"Error {COMMAND_NOT_RUN}"):
        remedy = _REMEDIES.get(sandbox, _REMEDIES["native"])
        missing = f"The {sandbox} sandbox lacks a command that the build needs. {remedy}"
        return Failure("candidate", message, paragraphs(message, missing))
    return Failure("candidate", message, message)


def _as_typed(argv: list[str]) -> str:
    return argv[-1] if argv[:-1] == _SHELL else shlex.join(argv)


def _problem(result: Result, limits: Limits) -> str | None:
    if result.ending.exceeded or type(result.value) is not int:
        return cause_of_death(result.ending, limits) or "ended without a result"
    if result.value:
        return f"failed with status {result.value}"
    return _TOO_LARGE if result.files is None else None
