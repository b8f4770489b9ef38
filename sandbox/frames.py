"""Messages on a byte stream, each led by its length."""

import struct
from collections.abc import Awaitable, Callable

from atoll.sandbox import wire
from atoll.sandbox.interface import Plain

LENGTH = struct.Struct("<I")
_MAX_TRUSTED_BYTES = 1 << 31


def frame(payload: bytes) -> bytes:
    return LENGTH.pack(len(payload)) + payload


def pack(*message: Plain) -> bytes:
    """A message from the host or the supervisor. What a job wrote travels in it as bytes."""
    return frame(wire.encode(message, _MAX_TRUSTED_BYTES))


def unpack(payload: bytes) -> Plain:
    return wire.decode(payload, _MAX_TRUSTED_BYTES)


async def receive(read_exactly: Callable[[int], Awaitable[bytes]]) -> Plain:
    (size,) = LENGTH.unpack(await read_exactly(LENGTH.size))
    return unpack(await read_exactly(size))
