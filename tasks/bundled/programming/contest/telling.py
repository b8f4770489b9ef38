"""What an agent is told of the problem, and of a program's failures."""

import json
from pathlib import Path
from random import Random

from atoll.tasks.runtime.text import clip, paragraphs

from .judging import Result, Verdict
from .problem import Case, Problem
from .settings import Settings

EXAMPLES = "public_tests.json"
SHOWN_CHARS = 1200


def description(settings: Settings) -> str:
    problem, starter = settings.problem, settings.problem.starter_code.rstrip()
    return paragraphs(
        problem.question.strip(),
        _text("call" if problem.function else "script", function=problem.function),
        starter and _text("starter", code=starter),
        _text(
            "scoring",
            tests=len(problem.cases),
            public=settings.public_tests,
            seconds=settings.seconds,
            tolerance=settings.tolerance,
        ),
    )


def examples(settings: Settings) -> str:
    problem = settings.problem
    read = json.loads if problem.function else str
    tests = [
        {"input": read(case.given), "output": read(_expected(problem, case))}
        for case in problem.cases[: settings.public_tests]
    ]
    return json.dumps(tests)


def feedback(problem: Problem, public: list[Result], hidden: list[Result], rng: Random) -> str:
    """One failed public test in full. Failing that, the bare verdict on a hidden one."""
    if failed := _failures(public):
        return _counterexample(problem, rng.choice(failed))
    if failed := _failures(hidden):
        return _text("hidden_failure", verdict=failed[0].verdict.value)
    return "Every test passes."


def _failures(results: list[Result]) -> list[Result]:
    return [result for result in results if result.verdict is not Verdict.PASSED]


def _counterexample(problem: Problem, result: Result) -> str:
    case, function = result.case, problem.function
    parts = {
        "Arguments, as JSON" if function else "Input": case.given,
        "Expected": _expected(problem, case),
    }
    if result.answer or result.verdict is Verdict.WRONG:
        parts["Returned" if function else "Printed"] = result.answer
    if result.remarks:
        parts["Its other output"] = result.remarks
    shown = (
        f"{title}:\n```\n{clip(text.rstrip(), SHOWN_CHARS)}\n```" for title, text in parts.items()
    )
    return paragraphs(f"On this public test, the program {result.verdict.value}.", *shown)


def _expected(problem: Problem, case: Case) -> str:
    return case.expected[1:-1] if problem.wrapped else case.expected


def _text(name: str, **values: object) -> str:
    template = Path(__file__).with_name("texts") / f"{name}.txt"
    return template.read_text(encoding="utf-8").format(**values).strip()
