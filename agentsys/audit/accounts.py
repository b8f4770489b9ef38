"""Where the money went: by island, by model, and by what each reply was used for."""

from collections import defaultdict
from collections.abc import Mapping

from atoll.agentsys.audit.report import Share, Spend
from atoll.agentsys.journal.events import Billed, Replied, Requested
from atoll.agentsys.journal.spending import Spending, Tally

ACTIVITIES = {
    "commit": "committing",
    "run_analysis": "analysing",
    "write": "editing",
    "edit": "editing",
    "read": "reading",
    "read_commit": "reading",
}
"""By tool. A reply that calls several counts under the first of them here."""


class Accounts:
    def __init__(self, spending: Spending, *, one_shot: bool) -> None:
        self._spending = spending
        self._no_tool = "committing" if one_shot else "talking"
        self._by_island = defaultdict[int | None, Tally](Tally)
        self._by_activity = defaultdict[str, Tally](Tally)
        self._awaiting_reply: dict[int | None, Billed] = {}

    def bill(self, bill: Billed, request: Requested) -> None:
        self._by_island[bill.island].add(bill)
        if bill.fault:
            self._by_activity["failed requests"].add(bill)
        elif request.purpose == "turn":
            self._awaiting_reply[bill.island] = bill
        else:
            self._by_activity["judging" if request.purpose == "judge" else "compacting"].add(bill)

    def reply(self, event: Replied) -> None:
        """A reply is journalled right after its bill."""
        if bill := self._awaiting_reply.pop(event.island, None):
            called = {call.name for call in event.message.calls}
            uses = (activity for tool, activity in ACTIVITIES.items() if tool in called)
            self._by_activity[next(uses, self._no_tool)].add(bill)

    def spend(self, lineage_usd: float) -> Spend:
        islands = sorted(self._by_island.items(), key=lambda item: (item[0] is None, item[0]))
        return Spend(
            total=_share("total", self._spending.total),
            lineage_usd=lineage_usd,
            by_island=[
                _share("start and finale" if island is None else f"island {island}", tally)
                for island, tally in islands
            ],
            by_model=_dearest_first(self._spending.by_model),
            by_activity=_dearest_first(self._by_activity),
        )


def _dearest_first(tallies: Mapping[str, Tally]) -> list[Share]:
    ranked = sorted(tallies.items(), key=lambda item: (-item[1].usd, -item[1].tokens))
    return [_share(name, tally) for name, tally in ranked]


def _share(name: str, tally: Tally) -> Share:
    return Share(
        name=name,
        requests=tally.requests,
        usd=tally.usd,
        assumed_usd=tally.assumed_usd,
        input=tally.input,
        cached_input=tally.cached_input,
        output=tally.output,
        cache_hit_rate=tally.cached_input / tally.input if tally.input else None,
    )
