"""An agent's exchanges with its model during one turn."""

from typing import Literal

from atoll.agentsys.agent.briefing import Briefer
from atoll.agentsys.agent.conversation import Conversation
from atoll.agentsys.agent.station import Station
from atoll.agentsys.engine.gateway import Question
from atoll.agentsys.journal.events import Prompted, Replied
from atoll.agentsys.journal.island import Turn
from atoll.agentsys.models.interface import Prompt, Request, Response
from atoll.tasks.spec import OFFLINE


class Dialogue:
    def __init__(self, station: Station, turn: Turn, conversation: Conversation) -> None:
        self.station = station
        self.turn = turn
        self.conversation = conversation
        self.briefer = Briefer(station, turn)
        self.island = turn.assignment.island

    def say(self, text: str, purpose: Literal["briefing", "assignment", "hint", "nudge"]) -> None:
        """Add a prompt. A briefing replaces all that came before."""
        self.conversation.append(
            Prompted(
                island=self.island,
                previous=None if purpose == "briefing" else self.conversation.last,
                message=Prompt(text),
                purpose=purpose,
                hints=len(self.station.run.state.hints) if purpose == "hint" else 0,
            )
        )

    async def get_reply(self) -> None:
        """Add the model's next reply. Raises Halt, or a ProviderFault for an overflow."""
        station, conversation = self.station, self.conversation
        situation = None
        if station.gateway.name == OFFLINE:
            seed = f"{station.run.spec.search.seed}:{self.turn.number}:{self.turn.replies}"
            situation = self.briefer.situation(seed)
        output = station.gateway.room_for_output(conversation.tokens)
        request = Request(station.system, conversation.messages, station.tools, output, situation)
        question = Question(request, self.island, "turn", conversation.most_tokens, self._keep)
        await station.gateway.ask(question)

    def _keep(self, response: Response) -> None:
        usage = response.usage
        self.conversation.append(
            Replied(
                island=self.island,
                previous=self.conversation.last,
                message=response.reply,
                ending=response.ending,
                model=self.station.gateway.name,
                context_tokens=usage.input + usage.output if usage and usage.input else None,
            )
        )
