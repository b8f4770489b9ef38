"""Just enough HTTP/1.1, with the means to break it."""

import asyncio
import json
import socket
import struct


class Connection:
    def __init__(self, reader, writer):
        self._reader, self._writer = reader, writer

    async def request(self):
        head = (await self._reader.readuntil(b"\r\n\r\n")).decode("latin-1")
        first, *lines = head.strip().split("\r\n")
        fields = (line.partition(":") for line in lines)
        headers = {name.lower(): value.strip() for name, _, value in fields}
        body = await self._reader.readexactly(int(headers.get("content-length", 0)))
        return first.split()[1], headers, body

    def send(self, status, body, headers=None):
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        fields = {"content-type": "application/json", "content-length": len(data)}
        self._writer.write(_head(status, fields | (headers or {})) + data)

    def stream(self, text, *, start=False, end=False):
        fields = {"content-type": "text/event-stream", "transfer-encoding": "chunked"}
        data = text.encode()
        chunk = b"%x\r\n%s\r\n" % (len(data), data)
        self._writer.write((_head(200, fields) if start else b"") + chunk + b"0\r\n\r\n" * end)

    async def stall(self):
        """Say nothing until the client gives up."""
        await self._reader.read()

    async def ping(self):
        while not self._reader.at_eof() and not self._writer.is_closing():
            self.stream(": ping\n\n")
            await asyncio.sleep(0.01)

    def reset(self):
        linger = struct.pack("ii", 1, 0)
        if not self._writer.is_closing():
            raw = self._writer.get_extra_info("socket")
            raw.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)
        self._writer.transport.abort()

    def close(self):
        self._writer.close()


def _head(status, fields):
    lines = [f"HTTP/1.1 {status} Status", *(f"{name}: {value}" for name, value in fields.items())]
    return ("\r\n".join(lines) + "\r\n\r\n").encode()
