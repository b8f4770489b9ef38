"""A Chat Completions server that costs next to nothing, as it shares the cores with the tools.

Every reply is a new 1.5 kB program: as tool calls where tools are offered, else as a code block.
"""

import asyncio
import json
import multiprocessing
import re
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from multiprocessing.sharedctypes import Synchronized
from random import Random

import uvloop

from benchmarks.toy import program

NOTEBOOK_REQUEST = b"no tool call"


@dataclass(frozen=True)
class Replies:
    latency: float = 0.0
    numpy: bool = False
    chunk_chars: int = 4096
    """The size of a streamed reply's pieces. A token is about 4."""
    chunk_seconds: float = 0.0
    """The time between them. With none, they are sent together."""


@dataclass(frozen=True)
class Served:
    url: str
    first_request: Synchronized
    """When it came, by `time.time`."""


@contextmanager
def serving(replies: Replies) -> Iterator[Served]:
    first = multiprocessing.Value("d", 0.0, lock=False)
    with socket.create_server(("127.0.0.1", 0), backlog=1024) as listener:
        server = multiprocessing.Process(target=_Server(replies, first).run, args=(listener,))
        server.start()
        try:
            yield Served(f"http://127.0.0.1:{listener.getsockname()[1]}/v1", first)
        finally:
            server.kill()
            server.join()


class _Server:
    def __init__(self, replies: Replies, first: Synchronized) -> None:
        self._replies = replies
        self._first = first
        self._rng = Random(0)
        self._serials = count()

    def run(self, listener: socket.socket) -> None:
        async def serve() -> None:
            server = await asyncio.start_server(self._attend, sock=listener, limit=2**22)
            await server.serve_forever()

        uvloop.run(serve())

    async def _attend(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while True:
                head = await reader.readuntil(b"\r\n\r\n")
                body = await reader.readexactly(int(re.search(rb"(?i)length: (\d+)", head)[1]))
                self._first.value = self._first.value or time.time()
                await asyncio.sleep(self._replies.latency)
                await self._send(writer, *self._answer(body))
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    async def _send(self, writer: asyncio.StreamWriter, kind: str, pieces: list[str]) -> None:
        head = f"HTTP/1.1 200 OK\r\ncontent-type: {kind}\r\ntransfer-encoding: chunked\r\n\r\n"
        parts = [head, *(f"{len(piece):x}\r\n{piece}\r\n" for piece in [*pieces, ""])]
        if not self._replies.chunk_seconds:
            writer.write("".join(parts).encode())
            return
        began = time.monotonic()
        for number, part in enumerate(parts):
            await asyncio.sleep(began + number * self._replies.chunk_seconds - time.monotonic())
            writer.write(part.encode())

    def _answer(self, body: bytes) -> tuple[str, list[str]]:
        source = program(round(self._rng.uniform(1, 2), 9), numpy=self._replies.numpy)
        usage = {"prompt_tokens": len(body) // 4, "completion_tokens": len(source) // 4}
        usage["total_tokens"] = sum(usage.values())
        head = {"id": "reply", "created": 0, "model": "scripted"}
        if b'"stream":true' not in body:
            message = {"role": "assistant", "content": f"```python\n{source}```"}
            choices = [{"index": 0, "message": message, "finish_reason": "stop"}]
            return "application/json", [json.dumps(head | {"choices": choices, "usage": usage})]
        notebook = NOTEBOOK_REQUEST in body
        deltas = [{"content": "Larger is better."}] if notebook else self._calls(source)
        choices = [{"delta": delta} for delta in deltas]
        choices.append({"delta": {}, "finish_reason": "stop" if notebook else "tool_calls"})
        chunks = [*({"choices": [one]} for one in choices), {"choices": [], "usage": usage}]
        lines = [*(json.dumps(head | chunk) for chunk in chunks), "[DONE]"]
        return "text/event-stream", [f"data: {line}\n\n" for line in lines]

    def _calls(self, source: str) -> Iterator[dict]:
        calls = {"write": {"path": "program.py", "content": source}, "commit": {"message": "try"}}
        size = self._replies.chunk_chars
        for index, (name, arguments) in enumerate(calls.items()):
            opening = {"id": f"call_{next(self._serials)}", "function": {"name": name}}
            text = json.dumps(arguments)
            pieces = (text[at : at + size] for at in range(0, len(text), size))
            for part in [opening, *({"function": {"arguments": piece}} for piece in pieces)]:
                yield {"tool_calls": [{"index": index, **part}]}
