"""Short ways to hold a conversation with a provider."""

import pytest

from atoll.agentsys.models.interface import Prompt, ProviderFault, Request, Tool, ToolResult
from tests.support.model_server import Fail

WRITE = Tool(
    "write",
    "Write a file.",
    {"type": "object", "properties": {"path": {"type": "string"}, "content": {"type": "string"}}},
)


def ask(*messages, system="Improve the program.", tools=(WRITE,), cap=1000):
    return Request(system, messages or (Prompt("Begin."),), tools, cap)


async def take_turn(provider, history, result="done", **options):
    """Send the history, and append the reply and a result for each of its calls."""
    response = await provider.complete(ask(*history, **options))
    history += [response.reply, *(ToolResult(call.id, result) for call in response.reply.calls)]
    return response


async def fault_of(provider, request=None):
    with pytest.raises(ProviderFault) as caught:
        await provider.complete(request or ask())
    return caught.value


def raw_stream(*frames):
    body = "".join(f"data: {frame}\n\n" for frame in frames)
    return Fail("raw", headers={"content-type": "text/event-stream"}, body=body)
