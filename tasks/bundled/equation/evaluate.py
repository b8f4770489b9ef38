"""Traces the candidate to an expression, fits its constants and scores it."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

from discovery.scoring import score  # type: ignore[import-not-found]

from atoll import Candidate, Context


def prepare(context: Context) -> Any:
    return _module("preparing").prepare(context)


def evaluate(candidate: Candidate, split: str, context: Context) -> Any:
    return score(candidate, split, context)


def select(finalists: Sequence[Any]) -> Any:
    return _module("selection").select(finalists)


def report(candidate: Candidate, context: Context) -> Any:
    return _module("reporting").report(candidate, context)


def _module(name: str) -> Any:
    """Each evaluation loads this file afresh, so what runs once is imported only then."""
    return import_module(f"discovery.{name}")
