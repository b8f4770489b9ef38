"""Scores a program by the share of a problem's tests that it passes, public and hidden alike."""

from random import Random
from typing import Any

from contest import telling  # type: ignore[import-not-found]
from contest.judging import Judge, Verdict  # type: ignore[import-not-found]
from contest.settings import read_settings  # type: ignore[import-not-found]

from atoll import Candidate, Context


def prepare(context: Context) -> dict[str, Any]:
    settings = read_settings(context.params)
    return {
        "description": telling.description(settings),
        "public": {telling.EXAMPLES: telling.examples(settings)},
        "program": context.initial or settings.problem.attempt,
    }


def evaluate(candidate: Candidate, split: str, context: Context) -> dict[str, Any]:
    settings = read_settings(context.params)
    judge, cases = Judge(candidate, settings), settings.problem.cases
    with candidate.public():
        judge.load()
        public = list(judge.run(cases[: settings.public_tests]))
    hidden = list(judge.run(cases[settings.public_tests :]))
    passed = sum(result.verdict is Verdict.PASSED for result in (*public, *hidden))
    return {
        "passed": passed / len(cases),
        "feedback": telling.feedback(settings.problem, public, hidden, Random(candidate.source)),
    }
