"""Reads the candidate as a model, checks its limits, simulates it and scores the runs.

Each evaluation loads this file afresh, so what runs seldom is imported where it is needed.
"""

from typing import Any

from design.study import Study  # type: ignore[import-not-found]

from atoll import Candidate, Context


def prepare(context: Context) -> Any:
    from design import preparing  # type: ignore[import-not-found]

    return preparing.prepare(context)


def evaluate(candidate: Candidate, split: str, context: Context) -> Any:
    study = Study.of(context)
    model = study.admit(candidate.source)
    result = study.score(model, split)
    if context.judge is None:  # `atoll eval`; a run draws only its winner
        from design import showing

        result["artifacts"] = showing.pictures(study, model)
    return result


def report(candidate: Candidate, context: Context) -> Any:
    from design import reporting

    study = Study.of(context)
    return reporting.report(study, study.admit(candidate.source), context)
