"""The one place where requests are retried."""

import asyncio
import random
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from atoll.agentsys.models.interface import ProviderFault, Response


@dataclass(frozen=True)
class Patience:
    """How long to wait, and how much one request may go through before the run stops."""

    first_wait: float = 0.1
    longest_wait: float = 30
    unanswered_attempts: int = 7
    """About five seconds, for an endpoint that has never answered."""
    unanswered_seconds: float = 10
    """Ends it at the third attempt, where the attempts themselves are slow."""
    failures: int = 120
    """About forty minutes of server errors."""
    billed_failures: int = 12
    """Fewer, because each may have been paid for."""
    told_to_wait_seconds: float = 24 * 3600
    """Long enough for a daily limit to lift."""


PATIENCE = Patience()


@dataclass
class _Ordeal:
    """What one request has been through."""

    started: float = field(default_factory=time.monotonic)
    faults: Counter[str] = field(default_factory=Counter)
    billed: int = 0
    told_to_wait: float = 0
    wait: float = 0


class Pacer:
    """Retries the requests to one endpoint. All islands share it, so they slow down together."""

    def __init__(
        self,
        on_wait: Callable[[ProviderFault, float], None],
        answered: bool = False,
        patience: Patience = PATIENCE,
    ) -> None:
        self.answered = answered
        self._on_wait = on_wait
        self._patience = patience
        self._held_until = 0.0
        self._jitter = random.Random()

    async def call(self, attempt: Callable[[], Awaitable[Response]]) -> Response:
        """Return the first response. A fault that is not worth another attempt is raised."""
        ordeal = _Ordeal()
        while True:
            while (hold := self._held_until - time.monotonic()) > 0:
                # Callers that all came back at the same instant would meet the limit again.
                await asyncio.sleep(hold + self._jitter.uniform(0, min(hold / 4, 5)))
            try:
                response = await attempt()
            except ProviderFault as fault:
                self.answered |= fault.kind in ("rate_limit", "overflow")
                if fault.kind in ("overflow", "fatal"):
                    raise
                self._plan_retry(fault, ordeal)
            else:
                self.answered = True
                return response
            await asyncio.sleep(ordeal.wait)

    def _plan_retry(self, fault: ProviderFault, ordeal: _Ordeal) -> None:
        ordeal.faults[fault.kind] += 1
        ordeal.billed += fault.maybe_billed
        ordeal.wait = max(self._backoff(ordeal.faults.total()), fault.retry_after or 0)
        if fault.kind == "rate_limit" or fault.retry_after:
            ordeal.told_to_wait += ordeal.wait
        if reason := self._reason_to_stop(ordeal):
            raise ProviderFault("fatal", f"{reason}: {fault}") from None
        if fault.kind == "rate_limit":
            self._held_until = max(self._held_until, time.monotonic() + ordeal.wait)
        self._on_wait(fault, ordeal.wait)

    def _backoff(self, faults: int) -> float:
        doubled = self._patience.first_wait * 2.0 ** min(faults - 1, 32)
        return min(doubled, self._patience.longest_wait) * self._jitter.uniform(0.5, 1)

    def _reason_to_stop(self, ordeal: _Ordeal) -> str | None:
        limits, attempts = self._patience, ordeal.faults.total()
        slow = attempts >= 3 and time.monotonic() - ordeal.started > limits.unanswered_seconds
        if not self.answered and (slow or attempts >= limits.unanswered_attempts):
            return f"The model has never answered, in {attempts} attempts"
        if ordeal.faults["passing"] >= limits.failures or ordeal.billed >= limits.billed_failures:
            return f"The same request failed {attempts} times"
        if ordeal.told_to_wait > limits.told_to_wait_seconds:
            return f"The provider asks for {ordeal.told_to_wait / 3600:,.0f} hours of waiting"
        return None
