"""Reads the candidate as a model, checks its limits, simulates it and scores the runs."""

from importlib import import_module
from typing import Any

from design.study import Study  # type: ignore[import-not-found]

from atoll import Candidate, Context


def prepare(context: Context) -> Any:
    return _module("preparing").prepare(context)


def evaluate(candidate: Candidate, split: str, context: Context) -> Any:
    study = Study.of(context)
    model = study.admit(candidate.source)
    result = study.score(model, split)
    if context.judge is None:  # `atoll eval`; a run draws only its winner
        result["artifacts"] = _module("showing").pictures(study, model)
    return result


def report(candidate: Candidate, context: Context) -> Any:
    study = Study.of(context)
    return _module("reporting").report(study, study.admit(candidate.source), context)


def _module(name: str) -> Any:
    """Each evaluation loads this file afresh, so what it does not need is left unread."""
    return import_module(f"design.{name}")
