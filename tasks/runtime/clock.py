"""The evaluator's own view of the time limit, which tells whose fault running out of it is."""

import signal
import sys
import time
from _thread import allocate_lock
from collections.abc import Iterator
from contextlib import contextmanager

from atoll.tasks.runtime.errors import OutOfTime

RETRY_SECONDS = 0.05


class Clock:
    """Raises OutOfTime in the main thread, wherever it is, so that a hang has a traceback."""

    def __init__(self, seconds: float) -> None:
        self.waited = 0.0
        """Seconds spent waiting for candidates."""
        self.expired = False
        self.uninterrupted = allocate_lock()
        """Held around each exchange with the sandbox, which must not be left half done."""
        self._seconds = seconds

    @contextmanager
    def running(self) -> Iterator[None]:
        signal.signal(signal.SIGALRM, self._ring)
        signal.setitimer(signal.ITIMER_REAL, self._seconds)
        try:
            yield
        finally:
            signal.signal(signal.SIGALRM, signal.SIG_IGN)
        if self.expired:
            raise OutOfTime

    @contextmanager
    def paused(self) -> Iterator[None]:
        with self.uninterrupted:
            left, _ = signal.setitimer(signal.ITIMER_REAL, 0)
            try:
                yield
            finally:
                signal.setitimer(signal.ITIMER_REAL, left)

    def charge_candidate(self, since: float) -> None:
        self.waited += time.perf_counter() - since

    @property
    def mostly_waited(self) -> bool:
        return self.waited >= self._seconds / 2

    def _ring(self, *_: object) -> None:
        self.expired = True
        if self.uninterrupted.locked():
            signal.setitimer(signal.ITIMER_REAL, RETRY_SECONDS)
        # A worker is rung twice. The second would cut short the `finally` that counts its wait.
        elif not isinstance(sys.exception(), OutOfTime):
            raise OutOfTime
