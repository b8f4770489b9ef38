"""Replies that come a token at a time."""

import asyncio
import json
import re

from aiohttp import StreamReader

from atoll.agentsys.models.connect import connect
from atoll.agentsys.models.profile import profile_of
from atoll.tasks.spec import Model
from tests.models.talk import ask

WORDS = [f"{number} " for number in range(60)]


async def drip(reader, writer):
    head = await reader.readuntil(b"\r\n\r\n")
    await reader.readexactly(int(re.search(rb"(?i)length: (\d+)", head)[1]))
    writer.write(b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\n")
    for choice in [*({"delta": {"content": word}} for word in WORDS), {"finish_reason": "stop"}]:
        writer.write(f"data: {json.dumps({'choices': [choice]})}\n\n".encode())
        await asyncio.sleep(0.02)
    writer.close()


async def test_many_slow_streams_are_read_whole_in_few_reads(monkeypatch):
    reads, read = [], StreamReader.readany
    monkeypatch.setattr(StreamReader, "readany", lambda self: reads.append(1) or read(self))
    async with await asyncio.start_server(drip, "127.0.0.1") as server:
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"
        model = Model(name="openai/slow", base_url=url, context_tokens=100_000)
        provider = connect(profile_of(model, "model"))
        responses = await asyncio.gather(*(provider.complete(ask()) for _ in range(100)))
        await provider.close()

    assert {response.reply.text for response in responses} == {"".join(WORDS)}
    assert len(responses) < len(reads) < len(responses) * len(WORDS) / 2
