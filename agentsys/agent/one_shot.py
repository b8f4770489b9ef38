"""A turn as one request without tools, whose code block is the commit."""

import re

from atoll.agentsys.agent.dialogue import Dialogue
from atoll.agentsys.agent.prompting import render
from atoll.agentsys.agent.workspace import ToolError, Workspace
from atoll.agentsys.engine.halt import Halt
from atoll.agentsys.journal.events import Replied
from atoll.agentsys.models.interface import ProviderFault

_CODE_BLOCK = re.compile(r"^(`{3,})[^`\n]*\n(.*?)^\1`*[ \t\r]*$", re.MULTILINE | re.DOTALL)

TRIES = 2
"""Replies in a turn whose program is refused for changing what may not be edited."""


async def run_turn(dialogue: Dialogue) -> None:
    turn = dialogue.turn
    if not turn.replies:
        dialogue.station.run.hear_hints()
        dialogue.say(opening(dialogue), "briefing")
    while await _has_reply(dialogue):
        try:
            await _commit(dialogue)
            return
        except ToolError as refusal:
            if turn.replies >= TRIES:
                return
            dialogue.say(render("refused", refusal=refusal), "nudge")


async def _has_reply(dialogue: Dialogue) -> bool:
    """Ask for one if need be. False where the first try fitted the model, and a second does not."""
    if not isinstance(dialogue.conversation.latest, Replied):
        try:
            await dialogue.get_reply()
        except ProviderFault as overflow:
            if dialogue.turn.replies:
                return False
            raise Halt("context", f"The prompt does not fit the model: {overflow}") from None
    return True


async def _commit(dialogue: Dialogue) -> None:
    station, turn = dialogue.station, dialogue.turn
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


def opening(dialogue: Dialogue) -> str:
    station, assignment, briefer = dialogue.station, dialogue.turn.assignment, dialogue.briefer
    if assignment.view is None:
        return briefer.one_shot()
    state, journal = station.run.state, station.run.journal
    commit, path = state.history.commits[assignment.commit], state.task.main_file
    assert path
    return render(
        "one_shot_view",
        view=assignment.view,
        path=path,
        source=journal.files(commit.event.files)[path],
        start=journal.files(state.task.program)[path],
        grade=commit.grade,
        assignment=briefer.assignment(forked=False),
        hints=briefer.hints(0),
        limit=station.output_limit,
    )
