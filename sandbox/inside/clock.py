"""The time that counts against a job."""

import time


class Clock:
    """Stands still while paused, and while the machine sleeps."""

    def __init__(self) -> None:
        self._zero = time.monotonic()
        self._paused_at: float | None = None

    @property
    def is_paused(self) -> bool:
        return self._paused_at is not None

    def seconds(self) -> float:
        return (self._paused_at or time.monotonic()) - self._zero

    def pause(self) -> None:
        self._paused_at = self._paused_at or time.monotonic()

    def resume(self) -> None:
        self._zero = time.monotonic() - self.seconds()
        self._paused_at = None
