"""A record to fit."""

import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from atoll import Context, Rejected

from .aim import SPLITS, Aim
from .changes import Change
from .distances import constant_of, distances, scales_of
from .facts import Series
from .language import Model, Record
from .observations import Observations, read_observations
from .settings import Settings
from .words import listed, text

# Public. An evaluation on `search` reads these, and so neither the user's file nor a held-out row.
TRAINING = "to_fit/search.csv"
BASELINES = "to_fit/baselines.json"
TOLD_COLUMNS = 12


class Fitted(Aim):
    def __init__(
        self, start: Model, settings: Settings, context: Context, *, is_prepared: bool
    ) -> None:
        super().__init__(start, settings, context)
        self.training = _load(Path(TRAINING)) if is_prepared else self.observed.of_split("search")
        self.named = list(self.training.columns)
        for name in self.named:
            if not len(self.training.of_column(name)[0]):
                raise Rejected(f"params.record: {name} has values only at held-out times.")
        self._scales = scales_of(self.training)

    @cached_property
    def observed(self) -> Observations:
        return read_observations(self.settings, self.start)

    def statement(self) -> str:
        labels = listed(self.start.variables[name].label for name in self.named)
        return f"Fit {labels} to {Path(str(self.settings.record)).name}"

    def terms(self) -> dict[str, Any]:
        baselines, distance = self._baselines("search"), self.settings.distance
        description = text(
            "record",
            names=listed(self.named),
            file=TRAINING,
            rows=f"{len(self.training.time):,}",
            distance=distance,
            units="" if len(self.named) == 1 else text("record_units"),
            constant=f"{baselines[f'{distance}_constant']:.5g}",
            start=f"{baselines[f'{distance}_start']:.5g}",
            last_seed=self.settings.seeds - 1,
        )
        return {
            "description": description,
            "objective": {"metric": distance, "goal": "minimize"},
            "splits": SPLITS,
            "public": {TRAINING: _dumped(self.training), BASELINES: json.dumps(baselines)},
        }

    def score(self, model: Model, changes: Sequence[Change], split: str) -> dict[str, Any]:
        runs, is_search = self.runs(model, split), split == "search"
        baselines = json.loads(Path(BASELINES).read_text()) if is_search else self._baselines(split)
        lines = [self._misses(name, runs) for name in self.named[:TOLD_COLUMNS] if is_search]
        if self.context.judge is None:
            lines += self.notes()
        return {**self._distances(runs, split), **baselines, "feedback": "\n".join(lines)}

    def points(self, name: str) -> tuple[Series | None, Series | None]:
        seen, (time, values) = self.training.of_column(name), self.observed.of_column(name)
        is_held_out = ~np.isin(time, seen[0])
        return seen, (time[is_held_out], values[is_held_out])

    def notes(self) -> Sequence[str]:
        return self.observed.notes

    def _distances(self, runs: Sequence[Record], split: str) -> dict[str, float]:
        rows = self.training if split == "search" else self.observed.of_split(split)
        return distances(runs, rows, self._scales)

    def _baselines(self, split: str) -> dict[str, float]:
        rivals = {"constant": [constant_of(self.training)], "start": self.runs(self.start, split)}
        return {
            f"{metric}_{rival}": value
            for rival, runs in rivals.items()
            for metric, value in self._distances(runs, split).items()
        }

    def _misses(self, name: str, runs: Sequence[Record]) -> str:
        time, values = self.training.of_column(name)
        misses = np.mean([np.interp(time, r.time, r.columns[name]) for r in runs], axis=0) - values
        parts = [
            f"{misses[rows].mean():+.3g} for t = {time[rows[0]]:g} to {time[rows[-1]]:g}"
            for rows in np.array_split(np.arange(len(time)), min(4, len(time)))
        ]
        return f"{name}, model less record, on average: {', '.join(parts)}."


def _dumped(rows: Observations) -> str:
    table = np.column_stack([rows.time, *rows.columns.values()]).tolist()
    return "\n".join([",".join(["t", *rows.columns]), *(",".join(map(repr, r)) for r in table), ""])


def _load(path: Path) -> Observations:
    with path.open(encoding="utf-8") as file:
        names = file.readline().strip().split(",")[1:]
        time, *columns = np.loadtxt(file, delimiter=",", ndmin=2, unpack=True)
    return Observations(time, dict(zip(names, columns, strict=True)))
