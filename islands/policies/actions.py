"""The three ways to ask for a program, which `gif-mcts` and `worldcoder` share."""

import tomllib
from collections.abc import Mapping
from enum import StrEnum
from importlib.resources import files

from atoll.islands.policy import Assignment, Move, View

INSTRUCTIONS: dict[str, str] = tomllib.loads(
    files(__package__).joinpath("actions.toml").read_text(encoding="utf-8")
)


class Action(StrEnum):
    GENERATE = "generate"  # complete the first lines of a program, with no feedback
    IMPROVE = "improve"  # rework a program that runs, given its feedback
    FIX = "fix"  # repair a program that fails, given its error

    def assign(
        self, island: int, commit: int, reasons: Mapping[str, float], prefix: int = 0
    ) -> Assignment:
        """`prefix` counts the lines that `generate` keeps."""
        generates = self is Action.GENERATE
        text = INSTRUCTIONS["complete" if generates and prefix else self]
        return Assignment(
            island,
            Move.NEW,
            commit,
            instruction=text.format(lines=prefix),
            reasons={"action": self.value, **reasons},
            view=View(prefix if generates else None),
        )
