"""Plain data as bytes. Decoding trusts nothing: it runs no code and builds only plain types."""

import math
import re
import struct
import sys
from array import array
from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from atoll.sandbox.interface import Plain

MAX_BYTES = 128 << 20
RELAYED_BYTES = 2 * MAX_BYTES
"""Room to encode again what was decoded from a job's bytes, which can come out longer."""
MAX_ITEMS = 5_000_000
MAX_DEPTH = 100

_MAX_EQUAL_HASHES = 64
_PACKED_FROM = 8
_ARRAY_ITEMS = 8  # An array object weighs as much as several numbers.
_DTYPE = re.compile(rb"[<>|](?:[biufcSU][1-9]\d{0,6}|[mM]8(?:\[[a-zA-Z]{1,2}\])?)")

_SIZED = struct.Struct("<cI")
_INT = struct.Struct("<cq")
_FLOAT = struct.Struct("<cd")
_COMPLEX = struct.Struct("<cdd")


class WireError(ValueError):
    """Bytes that are not plain data, or data that is too large or too deeply nested."""


def encode(value: Plain, max_bytes: int = MAX_BYTES) -> bytes:
    """Raises TypeError for what is not plain data, and WireError past a bound."""
    if type(value) is bytes and _SIZED.size + len(value) <= max_bytes:  # a batch, so keep it short
        return _SIZED.pack(b"b", len(value)) + value
    parts: list[bytes] = []
    try:
        _write(value, parts, MAX_DEPTH)
    except struct.error:
        raise WireError("the data is too large to send") from None
    if sum(map(len, parts)) > max_bytes:
        raise WireError(f"the data is larger than {max_bytes >> 20} MB")
    return b"".join(parts)


def decode(data: bytes, max_bytes: int = MAX_BYTES, max_items: int = MAX_ITEMS) -> Plain:
    """Raises WireError, and nothing else, for any input that it does not accept."""
    if len(data) > max_bytes:
        raise WireError(f"the data is larger than {max_bytes >> 20} MB")
    if data[: _SIZED.size] == _SIZED.pack(b"b", max(len(data) - _SIZED.size, 0)):
        return data[_SIZED.size :]
    reader = _Reader(data, max_items)
    try:
        value = reader.read(MAX_DEPTH)
    except WireError:
        raise
    except (struct.error, LookupError, ValueError, TypeError, OverflowError, RecursionError):
        raise WireError("the data is malformed") from None
    if reader.at != len(data):
        raise WireError("the data is malformed")
    return value


def _write(value: Any, parts: list[bytes], depth: int) -> None:
    kind = type(value)
    if (write_atom := _ATOMS.get(kind)) is not None:
        parts.append(write_atom(value))
    elif depth == 0:
        raise WireError(f"the data is nested more than {MAX_DEPTH} deep")
    elif kind is tuple or kind is list:
        parts.append(_SIZED.pack(b"t" if kind is tuple else b"l", len(value)))
        if len(value) >= _PACKED_FROM and (packed := _packed(value)):
            parts.append(packed)
        else:
            for item in value:
                _write(item, parts, depth - 1)
    elif kind is dict:
        parts.append(_SIZED.pack(b"d", len(value)))
        for key, item in value.items():
            _write(key, parts, depth - 1)
            _write(item, parts, depth - 1)
    elif (numpy := sys.modules.get("numpy")) and isinstance(value, numpy.ndarray):
        header = _array_header(value.dtype, value.shape)
        parts += _SIZED.pack(b"a", len(header)), header, numpy.ndarray.tobytes(value)
    else:
        _write(_as_builtin(value), parts, depth)


def _sized(tag: bytes, body: bytes) -> bytes:
    return _SIZED.pack(tag, len(body)) + body


def _text(value: str) -> bytes:
    body = value.encode("utf-8", "surrogatepass")
    return _SIZED.pack(b"s", len(body)) + body


def _integer(value: int) -> bytes:
    if -(1 << 63) <= value < 1 << 63:
        return _INT.pack(b"i", value)
    return _sized(b"I", value.to_bytes(value.bit_length() // 8 + 1, "little", signed=True))


_ATOMS: dict[type, Callable[[Any], bytes]] = {
    type(None): lambda _: b"N",
    bool: lambda value: b"T" if value else b"F",
    int: _integer,
    float: lambda value: _FLOAT.pack(b"f", value),
    complex: lambda value: _COMPLEX.pack(b"c", value.real, value.imag),
    str: _text,
    bytes: lambda value: _sized(b"b", value),
}

_BUILTIN_OF: dict[type, Callable[[Any], Any]] = {
    int: int.__int__,
    float: float.__float__,
    complex: complex.__complex__,
    str: str.__str__,
    bytes: bytes.__bytes__,
    bytearray: lambda value: bytes(memoryview(value)),
    tuple: tuple,
    list: list,
    dict: dict,
}


def _as_builtin(value: Any) -> Plain:
    """The exact built-in value of a subclass's instance or a NumPy scalar."""
    for base, convert in _BUILTIN_OF.items():
        if isinstance(value, base):
            return convert(value)
    if (numpy := sys.modules.get("numpy")) and isinstance(value, numpy.generic):
        number = {"b": bool, "i": int, "u": int, "f": float, "c": complex}.get(value.dtype.kind)
        if number is not None:
            return number(value)
    raise TypeError(f"a value of type {type(value).__name__} is not plain data")


def _packed(items: list[Any] | tuple[Any, ...]) -> bytes | None:
    """A run of only floats, or only small integers, in one piece."""
    kinds = set(map(type, items))
    if kinds == {float}:
        return b"D" + array("d", items).tobytes()
    if kinds == {int} and min(items) >= -(1 << 63) and max(items) < 1 << 63:
        return b"Q" + array("q", items).tobytes()
    return None


@lru_cache(maxsize=1024)
def _array_header(dtype: Any, shape: tuple[int, ...]) -> bytes:
    name: bytes = dtype.str.encode()
    if not _DTYPE.fullmatch(name):
        raise TypeError(f"an array of dtype {dtype} is not plain data")
    return b" ".join([name, *(b"%d" % length for length in shape)])


@lru_cache(maxsize=1024)
def _array_layout(header: bytes) -> tuple[Callable[..., Any], Any, tuple[int, ...], int]:
    import numpy

    name, *lengths = header.split(b" ")
    shape = tuple(map(int, lengths))
    if not _DTYPE.fullmatch(name) or min(shape, default=0) < 0:
        raise WireError("the data is malformed")
    # An empty array costs nothing to send, but whoever loops over its rows pays for each.
    if math.prod(length or 1 for length in shape) > MAX_BYTES:
        raise WireError("the data holds too large an array")
    dtype = numpy.dtype(name.decode())
    return numpy.ndarray, dtype, shape, math.prod(shape) * dtype.itemsize


class _Reader:
    __slots__ = ("at", "data", "items_left")

    def __init__(self, data: bytes, max_items: int) -> None:
        self.data = data
        self.at = 0
        self.items_left = max_items

    def read(self, depth: int) -> Plain:
        data, at = self.data, self.at
        tag = data[at : at + 1]
        if (fixed := _FIXED.get(tag)) is not None:
            self.at = at + fixed.size
            fields = fixed.unpack_from(data, at)
            return complex(*fields[1:]) if tag == b"c" else fields[1]
        if tag in _CONSTANTS:
            self.at = at + 1
            return _CONSTANTS[tag]
        size = _SIZED.unpack_from(data, at)[1]
        self.at = at + _SIZED.size
        if (convert := _FROM_BYTES.get(tag)) is not None:
            return convert(self._take(size))
        if depth == 0:
            raise WireError(f"the data is nested more than {MAX_DEPTH} deep")
        return _CONTAINERS[tag](self, size, depth - 1)

    def _take(self, size: int) -> bytes:
        start, self.at = self.at, self.at + size
        if self.at > len(self.data):
            raise WireError("the data is cut short")
        return self.data[start : self.at]

    def _count(self, items: int) -> None:
        self.items_left -= items
        if self.items_left < 0:
            raise WireError("the data holds too many items; NumPy arrays count as one")

    def read_list(self, size: int, depth: int) -> list[Plain]:
        self._count(size)
        if size >= _PACKED_FROM and self.data[self.at] in b"DQ":
            return array(self._take(1).decode().lower(), self._take(8 * size)).tolist()
        return [self.read(depth) for _ in range(size)]

    def read_tuple(self, size: int, depth: int) -> tuple[Plain, ...]:
        return tuple(self.read_list(size, depth))

    def read_dict(self, size: int, depth: int) -> dict[Plain, Plain]:
        if size == 0:
            return {}
        items = self.read_list(2 * size, depth)
        keys = items[::2]
        # Numbers hash predictably, and keys that collide take quadratic time to insert.
        if size > _MAX_EQUAL_HASHES and max(Counter(map(hash, keys)).values()) > _MAX_EQUAL_HASHES:
            raise WireError("the data holds a dict whose keys collide")
        return dict(zip(keys, items[1::2], strict=True))

    def read_array(self, size: int, depth: int) -> Plain:
        self._count(_ARRAY_ITEMS)
        if size > 512:
            raise WireError("the data is malformed")
        ndarray, dtype, shape, length = _array_layout(self._take(size))
        result = ndarray(shape, dtype, self._take(length)).copy()
        if dtype.kind in "bU":
            _check_elements(result)
        return result


def _check_elements(values: Any) -> None:
    """Refuse booleans other than 0 and 1, and characters beyond Unicode."""
    code, largest = ("u1", 1) if values.dtype.kind == "b" else ("u4", sys.maxunicode)
    if values.reshape(-1).view(values.dtype.str[0] + code).max(initial=0) > largest:
        raise WireError("the data is malformed")


_CONSTANTS = {b"N": None, b"T": True, b"F": False}
_FIXED = {b"i": _INT, b"f": _FLOAT, b"c": _COMPLEX}
_FROM_BYTES: dict[bytes, Callable[[bytes], Plain]] = {
    b"s": lambda body: body.decode("utf-8", "surrogatepass"),
    b"b": bytes,
    b"I": lambda body: int.from_bytes(body, "little", signed=True),
}
_CONTAINERS: dict[bytes, Callable[[_Reader, int, int], Plain]] = {
    b"l": _Reader.read_list,
    b"t": _Reader.read_tuple,
    b"d": _Reader.read_dict,
    b"a": _Reader.read_array,
}
