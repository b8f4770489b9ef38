"""The caps on dollars and tokens: no request goes out unless its worst case fits."""

import asyncio
from bisect import bisect_left

from atoll.agentsys.engine.halt import Halt
from atoll.agentsys.engine.run import Run
from atoll.agentsys.models.profile import Profile

LEAST_OUTPUT = 256
"""A reply with less room than this would only be cut off."""

WELL_USED = 0.85
WORST_CASE_RATIO = 6


class Unaffordable(Halt):
    """Even with nothing else in flight, a request's worst case would pass a cap."""

    def __init__(self, cap: str, *, much_left: bool) -> None:
        super().__init__(cap, f"The next request could take the run past budget.{cap}.")
        self.much_left = much_left


class Wallet:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._settled = asyncio.Event()

    async def allowance(
        self, profile: Profile, most_input: int, wanted: int, *, judge: bool
    ) -> int:
        """Return how many output tokens a request may ask for. Journal it before any `await`.

        Near a cap, requests first take turns and then ask for less. The `judge` goes on after
        the agents have stopped, to score their last commits and the finalists.
        """
        spending = self._run.state.spending

        def cap_passed(output: int) -> str | None:
            usd = 0.0 if profile.free else profile.worst_cost(most_input, output)
            return self._cap_passed({"usd": usd, "tokens": most_input + output}, judge=judge)

        while True:
            if self._run.winding_down and not judge:
                raise Halt(self._run.winding_down)
            if cap_passed(wanted) is None:
                return wanted
            if not spending.unbilled:
                break
            await self._settled.wait()
        if cap := cap_passed(min(wanted, LEAST_OUTPUT)):
            limit, used = getattr(self._run.spec.budget, cap), getattr(spending.total, cap)
            raise Unaffordable(cap, much_left=used + self._for_judge(cap) < WELL_USED * limit)
        return bisect_left(range(wanted), True, key=lambda n: cap_passed(n) is not None) - 1

    def settled(self) -> None:
        """Wake the requests that wait for another's reservation to come back."""
        self._settled.set()
        self._settled = asyncio.Event()

    def _cap_passed(self, worst: dict[str, float], *, judge: bool) -> str | None:
        spending = self._run.state.spending
        for cap, amount in worst.items():
            limit = getattr(self._run.spec.budget, cap)
            if limit is not None and amount:
                owed = getattr(spending.total, cap) + spending.reserved(cap)
                if owed + amount + (0 if judge else self._for_judge(cap)) > limit:
                    return cap
        return None

    def _for_judge(self, cap: str) -> float:
        """What the evaluations still owed are likely to need, up to half of the cap."""
        state, spec = self._run.state, self._run.spec
        each: float = getattr(state.spending.judge, cap) / max(state.evaluations, 1)
        picking, others = spec.search.finalists + 1, 2 * (len(spec.splits) - 1)
        final = picking + others
        if state.history.noisy:
            final = (final + 2) * spec.objective.repeats
        # The last of them has to find room for its worst case, several times its real cost.
        owed = each * (final + WORST_CASE_RATIO)
        return float(min(owed, getattr(spec.budget, cap) / 2))
