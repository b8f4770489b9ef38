import collections
import enum
import struct
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from atoll.sandbox.wire import MAX_BYTES, MAX_DEPTH, WireError, decode, encode

atoms = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.integers(-(1 << 200), 1 << 200)
    | st.floats()
    | st.complex_numbers()
    | st.text(st.characters(codec=None))
    | st.binary()
)
dtypes = arrays.scalar_dtypes() | arrays.byte_string_dtypes() | arrays.unicode_string_dtypes()
runs = st.lists(st.floats(), min_size=8) | st.lists(st.integers(), min_size=8)
plain = st.recursive(
    atoms | runs | arrays.arrays(dtypes, arrays.array_shapes(min_dims=0, min_side=0, max_side=3)),
    lambda inner: (
        st.lists(inner)
        | st.lists(inner).map(tuple)
        | st.dictionaries(atoms | st.tuples(atoms), inner)
    ),
    max_leaves=12,
)


def described(value):
    """Equal only for the same types and values, NaN included."""
    if type(value) in (list, tuple):
        return type(value), [described(item) for item in value]
    if type(value) is dict:
        return dict, described(list(value.items()))
    if type(value) is np.ndarray:
        return value.dtype.str, value.shape, value.tobytes(), value.flags.writeable
    assert type(value) in (type(None), bool, int, float, complex, str, bytes)
    return type(value), hex(value) if type(value) is int else repr(value)


@given(plain)
def test_plain_data_comes_back_the_same(value):
    assert described(decode(encode(value))) == described(value)


@settings(max_examples=400)
@given(plain, st.lists(st.tuples(st.integers(0), st.integers(0, 2), st.binary(max_size=2))))
def test_damaged_messages_give_plain_data_or_the_one_error(value, edits):
    data = bytearray(encode(value))
    for position, length, patch in edits[:3]:
        start = position % (len(data) + 1)
        data[start : start + length] = patch
    with suppress(WireError):
        described(decode(bytes(data)))


def test_every_change_of_one_byte_gives_plain_data_or_the_one_error():
    data = encode([{(1,): 2.5}, "é", np.array(["a"]), np.ones((1, 2), bool), [1] * 8, 1 << 70])
    for position in range(len(data)):
        with pytest.raises(WireError):
            decode(data[:position])
        for byte in range(256):
            with suppress(WireError):
                repr(decode(data[:position] + bytes([byte]) + data[position + 1 :]))


def test_subclasses_and_numpy_scalars_arrive_as_exact_types():
    class Clever(float):
        def __float__(self):
            return 99.0

    point = collections.namedtuple("Point", "x")(np.int8(1))
    sent = [Clever(1), np.float32(2), np.bool_(1), point, enum.StrEnum("E", "a").a]
    sent += [collections.Counter("a"), np.str_("s"), np.longdouble(3), bytearray(b"b")]
    expected = [1.0, 2.0, True, (1,), "a", {"a": 1}, "s", 3.0, b"b"]
    assert described(decode(encode(sent))) == described(expected)


def test_a_strided_view_arrives_whole():
    view = np.arange(12).reshape(3, 4).T[::2]
    assert decode(encode(view)).tolist() == view.tolist()


@pytest.mark.parametrize("value", [object(), {1}, len, np.array([None]), np.zeros(1, "i4,i4")])
def test_other_data_is_refused(value):
    with pytest.raises(TypeError, match="not plain"):
        encode([value])


def sized(tag, size):
    return tag + struct.pack("<I", size)


def array_of(header, body=b""):
    return sized(b"a", len(header)) + header + body


HOSTILE = {
    "deep": sized(b"l", 1) * (MAX_DEPTH + 1) + b"N",
    "long": sized(b"l", 1 << 31),
    "objects": array_of(b"|O8 1", bytes(8)),
    "empty rows": array_of(b"<f8 99999999999 0"),
    "negative shape": array_of(b"<f8 -1"),
    "odd boolean": array_of(b"|b1 1", b"\x02"),
    "list as key": sized(b"d", 1) + encode([]) + b"N",
    "colliding keys": encode(dict.fromkeys(n * sys.hash_info.modulus for n in range(200))),
    "trailing": b"NN",
}


@pytest.mark.parametrize("name", HOSTILE)
def test_hostile_messages_are_refused(name):
    with pytest.raises(WireError):
        decode(HOSTILE[name])


def test_encoding_is_bounded():
    cycle = []
    cycle.append(cycle)
    for value in (cycle, bytes(MAX_BYTES)):
        with pytest.raises(WireError):
            encode(value)


def test_numpy_and_docker_load_only_when_needed():
    source = """
import sys
from atoll.sandbox import opening, wire
wire.decode(wire.encode({"a": [1.0] * 9}))
assert not {"numpy", "docker", "atoll.sandbox.inside"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", source], check=True)
