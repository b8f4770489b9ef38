"""One turn of a persistent agent: what it is told before each reply, and when it is over."""

from atoll.agentsys.agent import compaction
from atoll.agentsys.agent.dialogue import Dialogue
from atoll.agentsys.agent.prompting import render
from atoll.agentsys.agent.toolbox import Toolbox
from atoll.agentsys.engine.halt import Halt
from atoll.agentsys.engine.wallet import Unaffordable
from atoll.agentsys.journal.events import Answered, Replied
from atoll.agentsys.models.interface import ProviderFault
from atoll.islands.policy import Move

IDLE_REPLIES = 4
"""Replies in a row without a tool call, after which an agent is replaced."""

LAST_CHANCES = 5
"""Replies that an agent has left, once it has been told to commit."""

OVERFLOWS = 5
"""Tries at one reply, each in a window taken to be smaller than the last."""


class AgentTurn:
    """Reads its place from the journal's state, so a resumed turn goes on where it stopped."""

    def __init__(self, dialogue: Dialogue) -> None:
        self._dialogue = dialogue
        self._turn = dialogue.turn
        self._conversation = dialogue.conversation
        self._run = dialogue.station.run
        self._patience = 2 * self._run.spec.search.analyses_per_commit + 15

    @property
    def over(self) -> bool:
        turn = self._turn
        return not self._conversation.unanswered and (
            bool(turn.commits)
            or turn.idle_replies >= IDLE_REPLIES
            or turn.replies >= self._patience + LAST_CHANCES
        )

    async def get_calls(self) -> bool:
        """Ask the model until there are calls to carry out. False once the turn is over."""
        while not self._conversation.unanswered and not self.over:
            try:
                await self._get_reply()
            except Unaffordable as halt:
                # A shorter conversation can still put a large remainder to use.
                if not (halt.much_left and self._conversation.has_replies):
                    raise
                compaction.start_afresh(self._dialogue, "")
        return bool(self._conversation.unanswered)

    async def carry_out_calls(self) -> None:
        toolbox = Toolbox(self._dialogue.station, self._turn, self._conversation)
        for call in list(self._conversation.unanswered.values()):
            await toolbox.carry_out(call)

    async def _get_reply(self) -> None:
        for _ in range(OVERFLOWS):
            await self._prepare()
            try:
                return await self._dialogue.get_reply()
            except ProviderFault as overflow:
                reason = str(overflow)
                await self._recover(overflow)
        raise Halt("context", f"The task does not fit in the model's context: {reason}")

    async def _prepare(self) -> None:
        dialogue, turn = self._dialogue, self._turn
        if not self._conversation.messages:
            dialogue.say(dialogue.briefer.briefing(None), "briefing")
        # Between turns a notebook loses least, so that is where cost alone calls for one.
        elif compaction.is_full(dialogue) or (not turn.replies and compaction.is_costly(dialogue)):
            await compaction.compact(dialogue)
        if not turn.announced and not turn.replies:
            forked = turn.assignment.move == Move.FORK
            if text := dialogue.briefer.assignment(forked=forked):
                dialogue.say(text, "assignment")
        latest = self._conversation.latest
        if isinstance(latest, Replied):
            dialogue.say(render("nudge", ending=latest.ending), "nudge")
        elif isinstance(latest, Answered) and turn.replies >= self._patience:
            dialogue.say(render("nudge", ending=None), "nudge")
        self._run.hear_hints()
        if text := dialogue.briefer.hints(self._conversation.hints):
            dialogue.say(text, "hint")

    async def _recover(self, overflow: ProviderFault) -> None:
        dialogue = self._dialogue
        dialogue.station.gateway.overflowed(overflow, self._conversation.tokens)
        if self._conversation.has_replies:
            await compaction.compact_from_extract(dialogue)
        else:
            # Only the briefing is there. It shows less in a smaller window, which may be enough.
            dialogue.say(dialogue.briefer.briefing(self._turn.agent.notebook or None), "briefing")
