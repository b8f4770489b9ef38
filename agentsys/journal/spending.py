"""Where the money and the tokens went."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

from atoll.agentsys.journal.events import Billed, Requested


@dataclass(slots=True)
class Tally:
    requests: int = 0
    usd: float = 0.0
    assumed_usd: float = 0.0
    input: int = 0
    cached_input: int = 0
    output: int = 0

    @property
    def tokens(self) -> int:
        return self.input + self.output

    def add(self, bill: Billed) -> None:
        self.requests += 1
        self.usd += bill.usd
        self.assumed_usd += bill.usd if bill.assumed else 0.0
        self.input += bill.usage.input
        self.cached_input += bill.usage.cached_input
        self.output += bill.usage.output


@dataclass(slots=True)
class Spending:
    total: Tally = field(default_factory=Tally)
    by_model: defaultdict[str, Tally] = field(default_factory=lambda: defaultdict(Tally))
    judge: Tally = field(default_factory=Tally)
    unbilled: dict[int, Requested] = field(default_factory=dict)
    """Requests in flight, by `seq`."""

    def settle(self, bill: Billed) -> None:
        request = self.unbilled.pop(bill.request)
        self.total.add(bill)
        self.by_model[request.model].add(bill)
        if request.purpose == "judge":
            self.judge.add(bill)

    def reserved(self, cap: str) -> float:
        """The worst case of the requests in flight, in `usd` or in `tokens`."""
        if cap == "usd":
            return sum(request.worst_usd for request in self.unbilled.values())
        return sum(request.worst.input + request.worst.output for request in self.unbilled.values())

    def worst_bill(self, seq: int, fault: str | None) -> Billed:
        """The bill for a request whose real cost will never be known."""
        request = self.unbilled[seq]
        return Billed(
            island=request.island,
            request=seq,
            usd=request.worst_usd,
            usage=request.worst,
            assumed=True,
            fault=fault,
        )

    def lost(self) -> list[Billed]:
        """The bills for the requests in flight, given that their process is gone."""
        return [self.worst_bill(seq, "lost when the run was killed") for seq in self.unbilled]

    def if_killed(self) -> "Spending":
        """A copy in which those bills are settled."""
        by_model = defaultdict(Tally, {name: replace(one) for name, one in self.by_model.items()})
        copy = Spending(replace(self.total), by_model, replace(self.judge), dict(self.unbilled))
        for bill in self.lost():
            copy.settle(bill)
        return copy
