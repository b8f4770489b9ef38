"""Runs a turn on the `openai-agents` Runner, which dispatches each reply's tool calls in order.

The history stays in the journal's conversation. The Runner's own copy is never sent, which
saves converting it again for every request.
"""

from collections.abc import AsyncIterator
from itertools import count
from typing import Any

import agents
from openai.types.responses import ResponseFunctionToolCall

from atoll.agentsys.agent.dialogue import Dialogue
from atoll.agentsys.agent.toolbox import Toolbox
from atoll.agentsys.agent.turn import AgentTurn

agents.set_tracing_disabled(True)

_CONFIG = agents.RunConfig(
    tracing_disabled=True,
    tool_execution=agents.ToolExecutionConfig(max_function_tool_concurrency=1),
)

_UNKNOWN = "unknown_tool"
"""Stands in for any name that is no tool, so that such a call is answered in its place in line."""


class _TurnModel(agents.Model):
    def __init__(self, turn: AgentTurn, known: set[str]) -> None:
        self._turn = turn
        self._known = known
        # The Runner skips an id that it has seen, and a compacted conversation reuses ids.
        self._ids = map(str, count())

    async def get_response(self, *_: Any, **__: Any) -> agents.ModelResponse:
        calls = await self._turn.next_calls()
        return agents.ModelResponse(
            output=[
                ResponseFunctionToolCall(
                    type="function_call",
                    call_id=next(self._ids),
                    name=call.name if call.name in self._known else _UNKNOWN,
                    arguments="{}",
                )
                for call in calls
            ],
            usage=agents.Usage(),
            response_id=None,
        )

    def stream_response(self, *_: Any, **__: Any) -> AsyncIterator[Any]:
        raise NotImplementedError("Providers stream; the Runner is given whole replies.")


async def run_turn(dialogue: Dialogue) -> None:
    turn = AgentTurn(dialogue)
    toolbox = Toolbox(dialogue.station, dialogue.turn, dialogue.conversation)

    async def invoke(*_: object) -> str:
        await toolbox.carry_out(next(iter(dialogue.conversation.unanswered.values())))
        return ""

    def after_tools(*_: object) -> agents.ToolsToFinalOutputResult:
        return agents.ToolsToFinalOutputResult(is_final_output=turn.over, final_output="")

    names = {tool.name for tool in dialogue.station.tools}
    agent = agents.Agent[None](
        name="island",
        model=_TurnModel(turn, names),
        tools=[
            agents.FunctionTool(name, "", {"type": "object"}, invoke, strict_json_schema=False)
            for name in (*names, _UNKNOWN)
        ],
        tool_use_behavior=after_tools,
    )
    try:
        await agents.Runner.run(agent, [], max_turns=None, run_config=_CONFIG)
    except agents.UserError as wrapped:
        raise (wrapped.__cause__ or wrapped) from None
