"""What the two programs of a cluster, its driver and its nodes, have in common."""

import asyncio
import hashlib
import os
import sys
from pathlib import Path


async def standard_streams() -> tuple[asyncio.StreamReader, asyncio.WriteTransport]:
    """Take them for messages. Whatever is printed from now on goes to standard error."""
    loop, orders = asyncio.get_running_loop(), asyncio.StreamReader(limit=1 << 22)
    await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(orders), sys.stdin)
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    replies, _ = await loop.connect_write_pipe(asyncio.Protocol, output)
    return orders, replies


def edition() -> str:
    """Tells two copies of the sandbox's code apart, which a version number may not."""
    modules = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"\0".join(path.read_bytes() for path in modules)).hexdigest()[:12]
