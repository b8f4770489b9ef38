"""Running a grid, one run at a time, under one cap. The runs' journals are its only state."""

import json
from collections.abc import Callable
from contextlib import AbstractContextManager
from math import fsum
from pathlib import Path
from typing import TypeAlias

from atoll.agentsys.compare.files import made
from atoll.agentsys.compare.grid import RUNS, Cell, Grid, revised
from atoll.agentsys.compare.likeness import copy_of, differing, scoring_differences, settings_of
from atoll.agentsys.compare.records import CUT_SHORT, LABEL, Record, find_runs, read_record
from atoll.agentsys.engine import launch
from atoll.agentsys.engine.halt import DONE, Halt
from atoll.agentsys.engine.preflight import Cast
from atoll.agentsys.engine.run import Observer
from atoll.agentsys.journal.folder import writing_to
from atoll.agentsys.journal.summary import Summary
from atoll.tasks.lab import open_lab
from atoll.tasks.spec import SpecError

Watcher: TypeAlias = Callable[[Cell], AbstractContextManager[Observer | None]]

COMPLETE = "complete"
_OF_ONE_RUN = ("fruitless", "context", "evaluator")
"""Faults that the next run need not meet. Any other stops the study."""


class Ledger:
    """Every run in a study's folder. One that has left the grid still counts toward the cap."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self._records: dict[Path, Record] = {}
        for folder in grid.out.glob(f"{RUNS}/*/*/seed-*"):
            self.update(folder)
        for cell in grid.cells:
            if record := self.record(cell):
                _refuse_changes(cell, record, grid.out)

    def update(self, folder: Path) -> None:
        self._records |= {run: read_record(run) for run in find_runs(folder, depth=0)}

    def record(self, cell: Cell) -> Record | None:
        return self._records.get(cell.folder)

    @property
    def records(self) -> list[Record]:
        return [record for cell in self.grid.cells if (record := self.record(cell))]

    @property
    def finished(self) -> int:
        return sum(record.finished for record in self.records)

    @property
    def usd(self) -> float:
        return fsum(record.usd for record in self._records.values())

    def allowance(self, cell: Cell) -> float:
        """The most that a run may have spent in all: its own cap, or what the others leave."""
        others = fsum(one.usd for one in self._records.values() if one.folder != cell.folder)
        left, own = max(self.grid.usd - others, 0.0), cell.label.usd
        return left if own is None else min(left, own)


async def run_grid(ledger: Ledger, watch: Watcher, trust: bool) -> Halt:
    """Return why it stopped: COMPLETE, `usd` or a run's fault. Cancelled, it stops resumably."""
    await _check_ahead(ledger)
    outcome = Halt(COMPLETE)
    for cell in ledger.grid.cells:
        before, usd = ledger.record(cell), ledger.allowance(cell)
        if before and before.finished:
            continue
        if _stuck(cell, before, usd):
            return Halt("usd")
        try:
            with watch(cell) as observer:
                summary = await _work_on(cell, usd, observer, trust, begun=before is not None)
        finally:
            ledger.update(cell.folder)
        after, reason = ledger.record(cell), summary["stop_reason"]
        if after and after.ending == CUT_SHORT:
            return Halt("usd")
        if reason not in DONE:
            outcome = Halt(reason, f"{cell}: {summary['stop_detail']}")
            if reason not in _OF_ONE_RUN:
                break
    return outcome


async def _check_ahead(ledger: Ledger) -> None:
    """Only a task's `prepare` can find its data bad, which must be known before any request."""
    cells = ledger.grid.cells
    begun = {cell.label.task for cell in cells if ledger.record(cell)}
    waiting = {cell.label.task: cell.task for cell in cells if cell.label.task not in begun}
    if len(waiting) + len(begun) == 1:
        return  # The first run is that check.
    for name, task in waiting.items():
        judge = Cast.of(task.spec).judge.spec.name
        try:
            async with open_lab(task, seed=0, hidden=[ledger.grid.out], judge=judge):
                pass
        except SpecError as error:
            raise SpecError(f"{name}: {error}") from None


def _stuck(cell: Cell, record: Record | None, usd: float) -> bool:
    if not cell.paid or usd == cell.label.usd:
        return False
    if record and record.ending == CUT_SHORT:
        return usd <= (record.allowed_usd or 0.0)
    return usd <= (record.usd if record else 0.0)


async def _work_on(
    cell: Cell, usd: float, observer: Observer | None, trust: bool, *, begun: bool
) -> Summary:
    if begun:
        return await launch.resume(cell.folder, [f"budget.usd={usd!r}"], observer, trust=trust)
    with writing_to(made(cell.folder)):
        (cell.folder / LABEL).write_text(json.dumps(cell.label.model_dump()))
    return await launch.start(revised(cell.task, "budget", usd=usd), cell.folder, observer)


def _refuse_changes(cell: Cell, record: Record, out: Path) -> None:
    task = copy_of(cell.task)
    old, new = settings_of(record.given), settings_of(task)
    changes = [
        f"{key} was {json.dumps(old.get(key))}, and is now {json.dumps(new.get(key))}"
        for key in differing(old, new)
    ] or [f"{name} has changed" for name in scoring_differences(record.given, task)]
    if changes:
        listed = "".join(f"\n  {change[:200]}" for change in changes[:10])
        raise SpecError(
            f"{out} holds runs that were made with other settings. For {cell}:{listed}\n"
            "Put that back to go on with them, or start afresh in a new folder with --out."
        )
