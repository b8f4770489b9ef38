"""The agents at work, one to an island."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from atoll.agentsys.agent import one_shot
from atoll.agentsys.agent.conversation import Conversation
from atoll.agentsys.agent.dialogue import Dialogue
from atoll.agentsys.agent.station import Station
from atoll.agentsys.agent.turn import AgentTurn
from atoll.agentsys.engine.together import in_background
from atoll.agentsys.journal.island import Turn

STAGGER_SECONDS = 0.008
"""Between islands' first requests, so that they leave, and come back, one after another."""


class Crew:
    """Keeps in memory only the conversation that each island had last."""

    def __init__(self, stations: Sequence[Station]) -> None:
        self._stations = stations
        self._conversations: dict[int, Conversation] = {}
        self._has_heard_back = False
        self._runner: asyncio.Future[Callable[[AgentTurn], Awaitable[None]]] | None = None

    async def take_turn(self, turn: Turn) -> None:
        island, last = turn.assignment.island, turn.agent.last_message
        station, conversation = self._stations[island], self._conversations.get(island)
        if conversation is None and not self._has_heard_back:
            await asyncio.sleep(island * STAGGER_SECONDS)
        if conversation is None or conversation.last != last:
            conversation = Conversation(station.run, station.gateway.name, station.preamble, last)
            self._conversations[island] = conversation
        dialogue = Dialogue(station, turn, conversation)
        if station.run.spec.search.mode == "one-shot":
            await one_shot.run_turn(dialogue)
        else:
            await self._run_agent(AgentTurn(dialogue))

    def close(self) -> None:
        if self._runner:
            self._runner.cancel()

    async def _run_agent(self, turn: AgentTurn) -> None:
        """The Runner is slow to import, and a turn of one reply leaves it nothing to loop over."""
        await turn.get_calls()
        self._has_heard_back = True
        await turn.carry_out_calls()
        if not turn.over:
            self._runner = self._runner or in_background(_import_runner)
            run_turn = await asyncio.shield(self._runner)
            await run_turn(turn)


def _import_runner() -> Callable[[AgentTurn], Awaitable[None]]:
    from atoll.agentsys.agent.runner import run_turn

    return run_turn
