"""The task's `params`, checked."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from atoll import Rejected
from atoll.tasks.runtime.params import require_param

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
    fits = public is None or (type(public) is int and 0 <= public <= tests)
    wanted = f"a whole number from 0 to the {tests} tests that the problem has"
    require_param("public_tests", public, fits, wanted)
    return Settings(
        problem,
        public_tests=tests // 2 if public is None else public,
        seconds=_number(params, "seconds", 0.01, 3600),
        patience_seconds=_number(params, "patience_seconds", 0.01, 3600),
        tolerance=_number(params, "tolerance", 0, 0.1),
    )


def _number(params: Mapping[str, Any], name: str, least: float, most: float) -> float:
    value = params[name]
    fits = type(value) in (int, float) and least <= value <= most
    require_param(name, value, fits, f"a number from {least} to {most}")
    return float(value)
