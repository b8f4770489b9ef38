"""The task's `params`, checked."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from atoll.tasks.runtime.params import Params

HELD_OUT = ("validation", "test", "ood")


@dataclass(frozen=True)
class Settings(Params):
    data: str | None
    target: str | None
    inputs: list[str] | None
    about: str | None
    variables: Mapping[str, Any]
    truth: str | None
    max_size: int
    max_constants: int
    validation: float
    test: float
    ood: float
    seed: int
    sheet: str | None
    decimal: str | None
    encoding: str

    @classmethod
    def of(cls, params: Mapping[str, Any]) -> "Settings":
        """YAML reads a column named 2024 as a number, and lets one value stand for a list."""
        given = dict(params)
        for name in ("data", "target", "about", "truth", "sheet", "decimal"):
            given[name] = None if given[name] is None else str(given[name])
        if (inputs := given["inputs"]) is not None:
            given["inputs"] = list(map(str, inputs if isinstance(inputs, list) else [inputs]))
        return cls(**given)

    def __post_init__(self) -> None:
        for name, low, high in (("max_size", 5, 150), ("max_constants", 2, 40), ("seed", 0, 2**32)):
            value = getattr(self, name)
            is_valid = type(value) is int and low <= value <= high
            self._require(name, is_valid, f"a whole number from {low} to {high}")
        for name in HELD_OUT:
            value = getattr(self, name)
            is_valid = type(value) in (int, float) and 0 <= value <= 0.3
            self._require(name, is_valid, "a share of the rows from 0 to 0.3")
        is_file = self.data is None or Path(self.data).is_file()
        self._require("data", is_file, "the path of a CSV, TSV or Excel file that exists")
        is_valid = isinstance(self.variables, dict) and all(
            not isinstance(entry, dict) or entry.keys() <= {"description", "unit"}
            for entry in self.variables.values()
        )
        self._require("variables", is_valid, "like {x: {description: position, unit: m}}")
