"""Continues a turn on the `openai-agents` Runner, which goes from a reply to its tools and back.

The history stays in the journal's conversation. The Runner's own copy is never sent, which
saves converting it again for every request. It sees each reply as one call, of a tool that
carries out the real ones in order, since it spends a millisecond on each call that it sees.
"""

from collections.abc import AsyncIterator
from contextvars import ContextVar
from itertools import count
from typing import Any

import agents
from openai.types.responses import ResponseFunctionToolCall

from atoll.agentsys.agent.turn import AgentTurn

_TURN = ContextVar[AgentTurn]("turn")
_TOOL = "carry_out"


class _Model(agents.Model):
    def __init__(self) -> None:
        self._ids = map(str, count())

    async def get_response(self, *_: Any, **__: Any) -> agents.ModelResponse:
        call = ResponseFunctionToolCall(
            type="function_call", call_id=next(self._ids), name=_TOOL, arguments="{}"
        )
        has_calls = await _TURN.get().get_calls()
        return agents.ModelResponse([call] if has_calls else [], agents.Usage(), None)

    def stream_response(self, *_: Any, **__: Any) -> AsyncIterator[Any]:
        raise NotImplementedError("Providers stream; the Runner is given whole replies.")


async def _carry_out(*_: object) -> str:
    await _TURN.get().carry_out_calls()
    return ""


def _after_tools(*_: object) -> agents.ToolsToFinalOutputResult:
    return agents.ToolsToFinalOutputResult(is_final_output=_TURN.get().over, final_output="")


agents.set_tracing_disabled(True)
_CONFIG = agents.RunConfig(tracing_disabled=True)
_AGENT = agents.Agent[None](
    name="island",
    model=_Model(),
    tools=[
        agents.FunctionTool(_TOOL, "", {"type": "object"}, _carry_out, strict_json_schema=False)
    ],
    tool_use_behavior=_after_tools,
)


async def run_turn(turn: AgentTurn) -> None:
    _TURN.set(turn)
    try:
        await agents.Runner.run(_AGENT, [], max_turns=None, run_config=_CONFIG)
    except agents.UserError as wrapped:
        raise (wrapped.__cause__ or wrapped) from None
