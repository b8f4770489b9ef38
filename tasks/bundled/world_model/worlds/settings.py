"""The task's `params`, checked."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from os.path import isfile
from pathlib import Path
from typing import Any

from atoll import Rejected
from atoll.tasks.runtime.params import Params

from .transitions import MAX_ROWS

MAX_DESCRIPTION_BYTES = 100_000
WHOLE_NUMBERS = {
    "transitions": (100, MAX_ROWS // 2),
    "seed": (0, 2**32),
    "plan_episodes": (1, 1000),
    "plan_steps": (1, 100_000),
}


@dataclass(frozen=True)
class Settings(Params):
    env: str | None
    env_options: Mapping[str, Any]
    data: str | None
    description: str | None
    transitions: int
    tolerance: float
    seed: int
    plan: bool
    plan_episodes: int
    plan_steps: int | None
    plan_minutes: float
    planner: Mapping[str, Any]
    sheet: str | None
    decimal: str | None
    encoding: str

    def __post_init__(self) -> None:
        for name, (low, high) in WHOLE_NUMBERS.items():
            value = getattr(self, name)
            is_valid = type(value) is int and low <= value <= high
            is_unset = name == "plan_steps" and value is None
            self._require(name, is_valid or is_unset, f"a whole number from {low} to {high:,}")
        for name, high in (("tolerance", 1), ("plan_minutes", 240)):
            value = getattr(self, name)
            is_valid = type(value) in (int, float) and 0 < value <= high
            self._require(name, is_valid, f"a number above 0 and at most {high}")
        for name in ("env_options", "planner"):
            self._require(name, isinstance(getattr(self, name), dict), "like {name: value}")
        self._require("plan", isinstance(self.plan, bool), "true or false")
        self._require("env", isinstance(self.env, str | None), "an id such as CartPole-v1")
        self._require("description", isinstance(self.description, str | None), "a file or words")
        is_file = self.data is None or isfile(str(self.data))
        self._require("data", is_file, "the path of an npz or CSV file that exists")
        if self.plan and not self.has_world:
            raise Rejected("params.plan needs an environment to play in. Name it with params.env.")
        if self.env_options and not self.env:
            raise Rejected("params.env_options needs params.env.")

    @property
    def has_world(self) -> bool:
        """Whether there is an environment to play in: one that is named, or else the grid."""
        return bool(self.env or not self.data)

    def read_description(self) -> str | None:
        if self.description is None:
            return None
        if not isfile(self.description):
            is_path = re.fullmatch(r"\S*(\.\w+|/\S*)", self.description) is not None
            self._require("description", not is_path, "a file that exists, or words")
            return self.description
        path = Path(self.description)
        is_short = path.stat().st_size <= MAX_DESCRIPTION_BYTES
        self._require("description", is_short, f"at most {MAX_DESCRIPTION_BYTES:,} bytes")
        try:
            return path.read_text(encoding="utf-8-sig")
        except UnicodeDecodeError:
            raise Rejected(f"params.description: save {path.name} as UTF-8 text.") from None
