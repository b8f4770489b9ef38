"""Forks of an evaluator, which use several cores where its threads would queue for one."""

import multiprocessing
import os
import random
import signal
from collections.abc import Callable
from dataclasses import dataclass, field
from multiprocessing.connection import Connection, wait
from typing import Any

from atoll.tasks.runtime.clock import RETRY_SECONDS, Clock
from atoll.tasks.runtime.errors import CandidateError
from atoll.tasks.runtime.process import FirstFailure, Trial
from atoll.tasks.runtime.scripts import own_traceback
from atoll.tasks.runtime.text import paragraphs


@dataclass(slots=True)
class Report:
    """How one item went, and what it would have added to the evaluation's `Trial`."""

    value: Any = None
    error: BaseException | None = None
    waited: float = 0.0
    printed: str = ""
    found: set[str] = field(default_factory=set)


class SharedFirstFailure(FirstFailure):
    """One for the evaluator and all its forks. It lies in a pipe, so only one can hold it."""

    def __init__(self, so_far: FirstFailure, clock: Clock) -> None:
        self._clock = clock
        self._out, self._in = multiprocessing.Pipe(duplex=False)
        self._in.send(so_far.claim(""))

    def claim(self, summary: str) -> str:
        with self._clock.uninterrupted:
            earlier: str = self._out.recv()
            self._in.send(earlier or summary)
        return earlier


def run_in_workers(trial: Trial, work: Callable[[int], Any], count: int) -> list[Any]:
    """Return `work(index)` for each index below `count`. Each goes to the first free worker."""
    trial.exposed = True  # No worker can tell what another has sent.
    if not isinstance(trial.first_failure, SharedFirstFailure):
        trial.first_failure = SharedFirstFailure(trial.first_failure, trial.clock)
    workers = [Worker(trial, work, core) for core in _cores(trial, min(trial.cores, count))]
    by_link: dict[Any, Worker] = {worker.link: worker for worker in workers}
    indices, values = iter(range(count)), {}
    try:
        for worker in workers:
            worker.begin(next(indices))
        while busy := [worker.link for worker in workers if worker.index is not None]:
            worker = by_link[wait(busy)[0]]
            index, report = worker.index, worker.collect()
            if report.error is not None:
                raise report.error
            values[index] = report.value
            worker.begin(next(indices, None))
    finally:
        with trial.clock.uninterrupted:
            for worker in workers:
                worker.end()
    return [values[index] for index in range(count)]


def _cores(trial: Trial, count: int) -> list[int | None]:
    """A call costs far less when both its ends stay on one core, which must then be ours."""
    allowed = sorted(os.sched_getaffinity(0))
    if 1 < trial.cores <= len(allowed):
        return [*random.SystemRandom().sample(allowed, count)]
    return [trial.core] * count


class Worker:
    def __init__(self, trial: Trial, work: Callable[[int], Any], core: int | None) -> None:
        self.index: int | None = None
        """The item in hand."""
        self._waited = trial.clock.waited
        self.link, theirs = multiprocessing.Pipe()
        self._trial = trial
        self._process = multiprocessing.get_context("fork").Process(
            target=_serve, args=(trial, work, core, theirs)
        )
        # Were another thread to hold the lock now, the fork would never see it released.
        with theirs, trial.clock.uninterrupted:
            self._process.start()

    def begin(self, index: int | None) -> None:
        with self._trial.clock.uninterrupted:
            self.index = index
            if index is not None:
                self.link.send(index)

    def collect(self) -> Report:
        with self._trial.clock.uninterrupted:
            return self._collect()

    def end(self) -> None:
        # Ringing its clock, unlike a kill, never cuts an exchange with the sandbox short.
        while self.index is not None and self._process.pid:
            os.kill(self._process.pid, signal.SIGALRM)
            if self.link.poll(RETRY_SECONDS):
                self._collect()
        self._process.kill()
        self._process.join()
        self.link.close()

    def _collect(self) -> Report:
        self.index = None
        try:
            report: Report = self.link.recv()
        except (EOFError, ConnectionError):
            return Report(error=RuntimeError("a worker ended without a result"))
        # Counted here, where no alarm can come between the report and its count.
        self._waited += report.waited
        self._trial.clock.waited = max(self._trial.clock.waited, self._waited)
        self._trial.printed_elsewhere += report.printed
        self._trial.found |= report.found
        return report


def _serve(trial: Trial, work: Callable[[int], Any], core: int | None, link: Connection) -> None:
    signal.signal(signal.SIGALRM, signal.SIG_IGN)
    trial.clock.uninterrupted.release()  # held across the fork
    trial.core, trial.cores = core, 1
    if core is not None:
        os.sched_setaffinity(0, [core])
    while True:
        link.send(_attempt(trial, work, link.recv()))


def _attempt(trial: Trial, work: Callable[[int], Any], index: int) -> Report:
    trial.processes, trial.printed_elsewhere, trial.clock.waited = [], "", 0.0
    report = Report(found=trial.found)
    try:
        with trial.clock.running():
            report.value = work(index)
    except BaseException as error:  # noqa: BLE001 - the evaluator raises it again
        error.add_note(f"In a worker:\n{own_traceback(error, trial.cell.private)}")
        if isinstance(error, CandidateError):
            error.detail = paragraphs(error.detail, trial.guarded_output())
        report.error = error
    report.waited, report.printed = trial.clock.waited, trial.finish()
    for process in trial.processes:
        process.stop()
    return report
