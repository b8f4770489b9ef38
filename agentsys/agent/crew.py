"""The agents at work, one to an island."""

from collections.abc import Awaitable, Callable, Sequence
from typing import TypeAlias

from atoll.agentsys.agent.conversation import Conversation
from atoll.agentsys.agent.dialogue import Dialogue
from atoll.agentsys.agent.station import Station
from atoll.agentsys.journal.island import Turn
from atoll.tasks.spec import Search

TurnRunner: TypeAlias = Callable[[Dialogue], Awaitable[None]]


def turn_runner(search: Search) -> TurnRunner:
    """Slow for agents: it imports their SDK."""
    if search.mode == "one-shot":
        from atoll.agentsys.agent import one_shot

        return one_shot.run_turn
    from atoll.agentsys.agent import runner

    return runner.run_turn


class Crew:
    """Keeps in memory only the conversation that each island had last."""

    def __init__(self, stations: Sequence[Station], run_turn: TurnRunner) -> None:
        self._stations = stations
        self._run_turn = run_turn
        self._conversations: dict[int, Conversation] = {}

    async def take_turn(self, turn: Turn) -> None:
        island, last = turn.assignment.island, turn.agent.last_message
        station, conversation = self._stations[island], self._conversations.get(island)
        if conversation is None or conversation.last != last:
            conversation = Conversation(station.run, station.gateway.name, station.preamble, last)
            self._conversations[island] = conversation
        await self._run_turn(Dialogue(station, turn, conversation))
