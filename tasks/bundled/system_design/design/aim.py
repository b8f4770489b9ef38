"""What every kind of aim has in common. With nothing more, a model is only simulated."""

from collections.abc import Sequence
from typing import Any

from atoll import Context

from .changes import Change
from .facts import Series, compared
from .language import Model, Record, has_noise, simulate
from .settings import Settings

SPLITS = ["search", "validation", "test"]
TOLD_STOCKS = 12


class Aim:
    def __init__(self, start: Model, settings: Settings, context: Context) -> None:
        self.start = start
        self.settings = settings
        self.context = context
        self.named: list[str] = []
        """The variables that the aim is stated in, which must therefore stay."""

    def statement(self) -> str:
        return "None: the model is only simulated."

    def terms(self) -> dict[str, Any]:
        """What `prepare` changes in the task. Its `description` is only the aim's share."""
        return {"description": "", "objective": {"metric": "steps"}, "splits": ["search"]}

    def score(self, model: Model, changes: Sequence[Change], split: str) -> dict[str, Any]:
        self.runs(model, split)
        notice = "The goal was not judged, since `atoll eval` asks no model."
        return {"steps": model.settings.steps, "feedback": notice if self.settings.goal else ""}

    def points(self, name: str) -> tuple[Series | None, Series | None]:
        """What was observed of a variable: the rows that agents saw, and the others."""
        return None, None

    def notes(self) -> Sequence[str]:
        """What the user should know of how their input was read."""
        return ()

    def runs(self, model: Model, split: str) -> list[Record]:
        """Agents can repeat the runs of `search`. Every other split has secret seeds of its own."""
        first = 0 if split == "search" else self.context.seed + 1000 * sum(split.encode())
        count = self.settings.seeds if has_noise(model) else 1
        return [simulate(model, first + index) for index in range(count)]

    def digest(self, before: Sequence[Record], after: Sequence[Record]) -> str:
        stocks = [variable.name for variable in self.start.recorded if variable.kind == "stock"]
        names = list(dict.fromkeys([*self.named, *stocks]))[:TOLD_STOCKS]
        lines = [f"{name}: {compared(name, before, after, ('final', 'peak'))}" for name in names]
        return "\n".join(["Against the starting model:", *lines])
