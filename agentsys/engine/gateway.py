"""The one way to a model: every request is reserved, journalled, retried and billed here."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, replace
from threading import Lock
from typing import Literal

from atoll.agentsys.engine.halt import Halt
from atoll.agentsys.engine.run import Run
from atoll.agentsys.engine.wallet import LEAST_OUTPUT, Wallet
from atoll.agentsys.journal.events import Billed, Requested, Waited
from atoll.agentsys.models.connect import connect
from atoll.agentsys.models.interface import Provider, ProviderFault, Request, Response, Usage
from atoll.agentsys.models.pacing import Pacer
from atoll.agentsys.models.profile import Profile


@dataclass(frozen=True, slots=True)
class Question:
    request: Request
    island: int | None
    purpose: Literal["turn", "compaction", "judge"]
    most_input: int
    """An upper bound on the request's input tokens."""
    keep: Callable[[Response], None]
    """Journals the response together with its bill, so that it is never paid for twice."""


class Gateway:
    """One model, shared by the islands that use it."""

    def __init__(self, run: Run, wallet: Wallet, profile: Profile, name: str) -> None:
        self.profile = profile
        self.name = name
        self.window = profile.context_tokens
        self.max_output = profile.max_output_tokens
        self._run = run
        self._wallet = wallet
        self._provider: Provider | None = None
        self._connecting = Lock()
        self._pacer = Pacer(self._announce_wait)

    def connect(self) -> Provider:
        """Slow the first time, as it imports an SDK. Safe to call ahead from another thread."""
        with self._connecting:
            self._provider = self._provider or connect(self.profile)
            return self._provider

    async def close(self) -> None:
        if self._provider:
            await self._provider.close()

    def room_for_output(self, input_tokens: int) -> int:
        """Some servers count the output cap toward the window."""
        room = int(self.window * 0.95) - input_tokens
        return min(self.max_output, max(room, LEAST_OUTPUT))

    def overflowed(self, fault: ProviderFault, input_tokens: int) -> None:
        """Believe the server over the spec: its window is smaller than that request."""
        tried = input_tokens + self.room_for_output(input_tokens)
        named = fault.context_tokens or self.window
        # Where the window was known already, the estimate of the input must have run low.
        self.window = named if named < self.window else min(self.window, int(tried * 0.8))
        self.max_output = min(self.max_output, max(self.window // 4, LEAST_OUTPUT))

    async def ask(self, question: Question) -> Response:
        """Raises Halt, or a ProviderFault for an overflow."""
        try:
            return await self._pacer.call(lambda: self._attempt(question))
        except ProviderFault as fault:
            if fault.kind == "overflow":
                raise
            raise Halt("provider", str(fault)) from None

    async def _attempt(self, question: Question) -> Response:
        request, most_input = question.request, question.most_input
        output = await self._wallet.allowance(
            self.profile, most_input, request.max_output_tokens, judge=question.purpose == "judge"
        )
        seq = self._run.record(
            Requested(
                island=question.island,
                model=self.name,
                purpose=question.purpose,
                worst_usd=self.profile.worst_cost(most_input, output),
                worst=Usage(input=most_input, output=output),
                window=self.window,
            )
        )
        try:
            response = await self.connect().complete(replace(request, max_output_tokens=output))
        except ProviderFault as fault:
            self._bill(seq, None if fault.maybe_billed else Usage(), str(fault))
            raise
        except asyncio.CancelledError:
            self._bill(seq, None, "given up when the run stopped")
            raise
        with self._run.journal.transaction():
            self._bill(seq, response.usage)
            question.keep(response)
        return response

    def _bill(self, seq: int, usage: Usage | None, fault: str | None = None) -> None:
        bill = self._run.state.spending.worst_bill(seq, fault)
        if usage is not None:
            usd = self.profile.cost(usage)
            bill = Billed(island=bill.island, request=seq, usd=usd, usage=usage, fault=fault)
        self._run.record(bill)
        self._wallet.settled()

    def _announce_wait(self, fault: ProviderFault, seconds: float) -> None:
        self._run.record(Waited(reason=str(fault), seconds=seconds))
