"""Scores the program's `Environment` on recorded episodes that it has never seen."""

from importlib import import_module
from typing import Any

from worlds.scoring import score  # type: ignore[import-not-found]

from atoll import Candidate, Context


def prepare(context: Context) -> Any:
    return import_module("worlds.preparing").prepare(context)


def evaluate(candidate: Candidate, split: str) -> Any:
    return score(candidate, split)


def report(candidate: Candidate, context: Context) -> Any:
    return import_module("worlds.reporting").report(candidate, context)
