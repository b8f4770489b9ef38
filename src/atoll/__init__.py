"""Atoll improves a program against an evaluator.

This file is also shipped into the sandbox, so it imports nothing until a name is asked for.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from atoll.tasks.runtime import Candidate, CandidateError, Context, Rejected

__all__ = ["Candidate", "CandidateError", "Context", "Rejected"]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'atoll' has no attribute {name!r}")
    return getattr(import_module("atoll.tasks.runtime"), name)
