"""The task's `params`, checked."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from atoll import Rejected
from atoll.tasks.runtime.params import Params

AIMS = ("goal", "maximize", "minimize", "record")
MOST_GOAL_CHARACTERS = 10_000
MOST_SEEDS = 100
WORLD2_GOAL = (
    "min(final(P) / before(final(P)), final(NR) / before(final(NR)),"
    " before(final(POL)) / final(POL))"
)
"""The least of three gains: in people, in resources left and against pollution."""


@dataclass(frozen=True)
class Settings(Params):
    model: str | None
    goal: str | None
    maximize: str | None
    minimize: str | None
    record: str | None
    may_change: Any
    keep: list[str]
    seeds: int
    distance: str
    time: str | None
    columns: Mapping[Any, Any] | None
    decimal: str | None
    encoding: str

    @classmethod
    def of(cls, params: Mapping[str, Any]) -> "Settings":
        given = dict(params)
        for name in ("model", *AIMS, "time"):
            given[name] = _as_text(name, given[name])
        keep = given["keep"] or []
        given["keep"] = list(map(str, keep if isinstance(keep, list) else [keep]))
        if given["model"] is None and given["record"] is None:
            given["model"] = "world2"
        if given["model"] == "world2" and all(given[name] is None for name in AIMS):
            given["maximize"] = WORLD2_GOAL
        return cls(**given)

    def __post_init__(self) -> None:
        aims = [f"params.{name}" for name in AIMS if getattr(self, name) is not None]
        if len(aims) > 1:
            raise Rejected(f"Give only one of {' and '.join(aims)}.")
        is_count = type(self.seeds) is int and 1 <= self.seeds <= MOST_SEEDS
        self._require("seeds", is_count, f"a whole number from 1 to {MOST_SEEDS}")
        self._require("distance", self.distance in ("l1", "dtw"), "l1 or dtw")
        self._require("columns", isinstance(self.columns, dict | None), "like {column: variable}")
        is_file = self.record is None or Path(self.record).is_file()
        self._require("record", is_file, "the path of a CSV file that exists")


def _as_text(name: str, value: Any) -> str | None:
    """YAML reads `Goal: more people` as a mapping, and a column named 2024 as a number."""
    if isinstance(value, dict) and name == "goal":
        value = "\n".join(f"{key}: {item}" for key, item in value.items())
    if isinstance(value, list) and name == "goal":
        value = "\n".join(map(str, value))
    if value is not None and not 0 < len(str(value).strip()) <= MOST_GOAL_CHARACTERS:
        raise Rejected(f"params.{name} must have 1 to {MOST_GOAL_CHARACTERS:,} characters.")
    return None if value is None else str(value)
