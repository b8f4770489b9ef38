"""A turn as one request without tools, whose code block is the commit."""

import re

from atoll.agentsys.agent.dialogue import Dialogue
from atoll.agentsys.agent.workspace import Workspace
from atoll.agentsys.engine.halt import Halt
from atoll.agentsys.journal.events import Replied
from atoll.agentsys.models.interface import ProviderFault

_CODE_BLOCK = re.compile(r"^(`{3,})[^`\n]*\n(.*?)^\1`*[ \t\r]*$", re.MULTILINE | re.DOTALL)


async def run_turn(dialogue: Dialogue) -> None:
    station, turn = dialogue.station, dialogue.turn
    if not turn.replies:
        station.run.hear_hints()
        dialogue.say(dialogue.briefer.one_shot(), "briefing")
        try:
            await dialogue.get_reply()
        except ProviderFault as overflow:
            raise Halt("context", f"The prompt does not fit the model: {overflow}") from None
    reply = dialogue.conversation.latest
    assert isinstance(reply, Replied)
    blocks = [code for _, code in _CODE_BLOCK.findall(reply.message.text)]
    if turn.commits or not blocks or reply.ending != "complete":
        return
    workspace, state = Workspace(station.run, turn), station.run.state
    assert state.task.main_file
    workspace.write(state.task.main_file, max(blocks, key=len).encode(errors="replace"))
    if workspace.program != state.history.commits[turn.agent.commit].event.files:
        message = _CODE_BLOCK.sub("", reply.message.text).strip()
        async with station.committer.commit(turn, workspace.program, message):
            pass
