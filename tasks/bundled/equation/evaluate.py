"""Traces the candidate to an expression, fits its constants and scores it.

Each evaluation loads this file afresh, so what runs seldom is imported where it is needed.
"""

from collections.abc import Sequence
from typing import Any

from discovery.scoring import score  # type: ignore[import-not-found]

from atoll import Candidate, Context


def prepare(context: Context) -> Any:
    from discovery import preparing  # type: ignore[import-not-found]

    return preparing.prepare(context)


def evaluate(candidate: Candidate, split: str, context: Context) -> Any:
    return score(candidate, split, context)


def select(finalists: Sequence[Any]) -> Any:
    from discovery import selection

    return selection.select(finalists)


def report(candidate: Candidate, context: Context) -> Any:
    from discovery import reporting

    return reporting.report(candidate, context)
