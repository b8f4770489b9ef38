"""What another tool's evaluator made of a program, in Atoll's terms."""

import numbers
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

SCORE = "combined_score"

_FILE_NAME = re.compile(r"\w[\w.-]{0,100}\w", re.ASCII)


@dataclass(frozen=True, slots=True)
class Verdict:
    metrics: dict[str, float] = field(default_factory=dict)
    feedback: str = ""
    artifacts: dict[str, bytes] = field(default_factory=dict)
    failed: bool = False
    """If so, the feedback says why."""

    @classmethod
    def failure(cls, why: str) -> "Verdict":
        return cls(feedback=why, failed=True)


def is_number(value: object) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def figures(values: Mapping[str, Any]) -> dict[str, float]:
    """The numbers among `values`, with booleans as 0 and 1."""
    return {name: float(value) for name, value in values.items() if isinstance(value, numbers.Real)}


def remarks(values: Mapping[str, Any]) -> str:
    """All the others, a line or a paragraph each."""
    rest = {name: value for name, value in values.items() if not isinstance(value, numbers.Real)}
    return lines(rest)


def lines(values: Mapping[str, Any]) -> str:
    return "\n".join(f"{name}: {value}" for name, value in values.items() if value is not None)


def is_file_name(name: object) -> bool:
    return isinstance(name, str) and bool(_FILE_NAME.fullmatch(name))
