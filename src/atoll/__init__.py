"""Atoll improves a program against an evaluator.

This file is also shipped into the sandbox, so it imports nothing until a name is asked for.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from atoll.agentsys.api.calls import (
        RunFailed,
        check,
        check_async,
        eval,
        eval_async,
        replay,
        replay_async,
        resume,
        resume_async,
        run,
        run_async,
        verify,
        verify_async,
    )
    from atoll.agentsys.api.stored import Run, open
    from atoll.agentsys.engine.halt import StartFailed
    from atoll.sandbox.interface import SandboxError
    from atoll.tasks.results import Evaluation
    from atoll.tasks.runtime import Candidate, CandidateError, Context, Rejected
    from atoll.tasks.spec import SpecError

__all__ = [
    "Candidate",
    "CandidateError",
    "Context",
    "Evaluation",
    "Rejected",
    "Run",
    "RunFailed",
    "SandboxError",
    "SpecError",
    "StartFailed",
    "check",
    "check_async",
    "eval",
    "eval_async",
    "open",
    "replay",
    "replay_async",
    "resume",
    "resume_async",
    "run",
    "run_async",
    "verify",
    "verify_async",
]

_HOMES = {
    **dict.fromkeys(("Candidate", "CandidateError", "Context", "Rejected"), "tasks.runtime"),
    **dict.fromkeys(("Run", "open"), "agentsys.api.stored"),
    "Evaluation": "tasks.results",
    "SandboxError": "sandbox.interface",
    "SpecError": "tasks.spec",
    "StartFailed": "agentsys.engine.halt",
}


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:  # or a misspelt name would pass a type checker

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'atoll' has no attribute {name!r}")
        return getattr(import_module(f"atoll.{_HOMES.get(name, 'agentsys.api.calls')}"), name)
