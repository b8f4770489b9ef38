"""Simulations of one scenario on different seeds, which go from decision to decision together."""

from typing import Any, TypeAlias

import numpy as np
import simulator  # type: ignore[import-not-found]
from numpy.typing import NDArray
from shop import BLOCK, Orders, Scenario, Shop  # type: ignore[import-not-found]

from atoll import Rejected

Table: TypeAlias = NDArray[np.float64]


class Simulations:
    def __init__(self, shop: Shop, scenario: Scenario, orders: list[Orders]) -> None:
        self.counts = np.zeros(len(orders), np.int64)
        """How many rows of the latest table belong to each simulation."""
        self.runs = np.zeros(len(orders), simulator.RUN)
        self.runs["utilization"] = scenario.utilization
        self.runs["first_measured"] = shop.warm_up
        self.runs["last_measured"] = shop.warm_up + shop.jobs - 1
        self.runs["unfinished"] = shop.jobs
        self._shop, self._scenario, self._orders = shop, scenario, orders
        self._machines = np.zeros((len(orders), shop.machines), simulator.MACHINE)
        self._machines["busy_until"] = simulator.IDLE
        self._queues = np.zeros((len(orders), shop.machines, 0), np.int32)
        self._jobs = np.zeros((len(orders), 0), simulator.JOB)
        self._make_room(shop.warm_up + shop.jobs + BLOCK)

    def advance(self, scores: Table | None = None) -> Table:
        """Take the scores of the last table's rows and return the next table, empty at the end."""
        return self._advance(False, self._scores if scores is None else scores)

    def finish_by_r1(self) -> NDArray[Any]:
        self._advance(True, self._scores)
        return self.runs

    def _advance(self, by_r1: bool, scores: Table) -> Table:
        rows = simulator.advance(by_r1, scores, *self._state)
        if rows >= 0:
            return self._table[:rows]
        if rows == simulator.NAN_SCORE:
            raise Rejected("`priority` returned NaN. Look for 0/0, inf - inf or 0 * inf.")
        if self._jobs.shape[1] >= self._shop.most_jobs:
            raise Rejected(
                f"A measured job was still waiting after {self._shop.most_jobs} arrivals. "
                "Let a job's priority grow as it waits."
            )
        self._make_room(min(2 * self._jobs.shape[1], self._shop.most_jobs))
        self.counts[:] = 0
        return self._advance(by_r1, self._scores)

    def _make_room(self, count: int) -> None:
        """Lay out each simulation's first `count` jobs, keeping the state of those it had."""
        had = self._jobs
        self._jobs = np.stack([self._new_jobs(orders, count) for orders in self._orders])
        self._jobs[:, : had.shape[1]] = had
        longest = max(len(orders.times) for orders in self._orders)
        operations = np.zeros((len(self._orders), longest), simulator.OPERATION)
        for row, orders in zip(operations, self._orders, strict=True):
            row["pt"][: len(orders.times)] = orders.times
            row["machine"][: len(orders.times)] = orders.machines
        self._queues = np.pad(self._queues, [(0, 0), (0, 0), (0, count - had.shape[1])])
        self._table = np.empty((self._jobs.size, simulator.COLUMNS))
        self._scores = np.empty(self._jobs.size)
        shops = (self.runs, self._machines, self._queues, self._jobs, operations)
        self._state = (self._table, self.counts, *shops)

    def _new_jobs(self, orders: Orders, count: int) -> NDArray[Any]:
        orders.draw(count)
        lengths = orders.lengths[:count]
        jobs = np.zeros(count, simulator.JOB)
        jobs["arrival"] = (self._shop.mean_gap(self._scenario) * orders.gaps[:count]).cumsum()
        jobs["operation"] = lengths.cumsum() - lengths
        jobs["last_operation"] = lengths.cumsum() - 1
        work = np.add.reduceat(orders.times[: lengths.sum()], jobs["operation"])
        jobs["total_work"] = jobs["remaining_work"] = work
        jobs["due"] = jobs["arrival"] + self._scenario.due_factor * jobs["total_work"]
        return jobs
