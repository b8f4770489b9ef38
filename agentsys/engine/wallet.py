"""The caps on dollars and tokens: no request goes out unless its worst case fits."""

import asyncio
from bisect import bisect_left

from atoll.agentsys.engine.halt import Halt
from atoll.agentsys.engine.run import Run
from atoll.agentsys.models.profile import Profile

LEAST_OUTPUT = 256
"""A reply with less room than this would only be cut off."""

WELL_USED = 0.85


class Unaffordable(Halt):
    """Even with nothing else in flight, a request's worst case would pass a cap."""

    def __init__(self, cap: str, *, much_left: bool) -> None:
        super().__init__(cap, f"The next request could take the run past budget.{cap}.")
        self.much_left = much_left


class Wallet:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._settled = asyncio.Event()

    async def allowance(self, profile: Profile, most_input: int, wanted: int) -> int:
        """Return how many output tokens a request may ask for. Journal it before any `await`.

        Near a cap, requests first take turns and then ask for less.
        """
        spending = self._run.state.spending
        while True:
            if self._run.winding_down:
                raise Halt(self._run.winding_down)
            if self._cap_passed(profile, most_input, wanted) is None:
                return wanted
            if not spending.unbilled:
                break
            await self._settled.wait()
        if cap := self._cap_passed(profile, most_input, min(wanted, LEAST_OUTPUT)):
            limit, used = getattr(self._run.spec.budget, cap), getattr(spending.total, cap)
            raise Unaffordable(cap, much_left=used < WELL_USED * limit)
        too_much = bisect_left(
            range(wanted), True, key=lambda n: self._cap_passed(profile, most_input, n) is not None
        )
        return too_much - 1

    def settled(self) -> None:
        """Wake the requests that wait for another's reservation to come back."""
        self._settled.set()
        self._settled = asyncio.Event()

    def _cap_passed(self, profile: Profile, most_input: int, output: int) -> str | None:
        budget, spending = self._run.spec.budget, self._run.state.spending
        in_flight = spending.unbilled.values()
        if budget.usd is not None and not profile.free:
            owed = spending.total.usd + sum(request.worst_usd for request in in_flight)
            if owed + profile.worst_cost(most_input, output) > budget.usd:
                return "usd"
        if budget.tokens is not None:
            reserved = sum(request.worst.input + request.worst.output for request in in_flight)
            if spending.total.tokens + reserved + most_input + output > budget.tokens:
                return "tokens"
        return None
