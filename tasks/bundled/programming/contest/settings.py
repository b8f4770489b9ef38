"""The task's `params`, checked."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from atoll import Rejected

from .problem import Problem, read_problem


@dataclass(frozen=True, slots=True)
class Settings:
    problem: Problem
    public_tests: int
    seconds: float
    patience_seconds: float
    tolerance: float


def read_settings(params: Mapping[str, Any]) -> Settings:
    known = [field.name for field in fields(Settings)]
    if unknown := sorted(params.keys() - known):
        raise Rejected(f"params.{unknown[0]} is not one of {', '.join(known)}.")
    problem = read_problem(params["problem"])
    tests, public = len(problem.cases), params["public_tests"]
    if public is not None and not (type(public) is int and 0 <= public <= tests):
        raise Rejected(
            f"params.public_tests should be a whole number from 0 to the {tests} tests that the "
            f"problem has, not {public!r}."
        )
    return Settings(
        problem,
        public_tests=tests // 2 if public is None else public,
        seconds=_number(params, "seconds", 0.01, 3600),
        patience_seconds=_number(params, "patience_seconds", 0.01, 3600),
        tolerance=_number(params, "tolerance", 0, 0.1),
    )


def _number(params: Mapping[str, Any], name: str, least: float, most: float) -> float:
    value = params[name]
    if type(value) not in (int, float) or not least <= value <= most:
        raise Rejected(f"params.{name} should be a number from {least} to {most}, not {value!r}.")
    return float(value)
