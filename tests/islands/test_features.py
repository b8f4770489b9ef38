from hypothesis import given
from hypothesis import strategies as st

from atoll.islands.features import BUILT_IN, Yardstick

START = b"def f(x):\n    a = 0.25 * x\n    b = x - 17\n    return a / b\n"
programs = st.dictionaries(st.sampled_from(["a.py", "b.bin"]), st.binary())


def measure(program, start):
    return Yardstick(start).measure(program)


def distance(source):
    return measure({"f.py": source}, {"f.py": START})["distance"]


def test_size_is_the_bytes_of_all_files():
    assert measure({"a": b"123", "b": "é".encode()}, {})["code_size"] == 5


def test_distance_grows_with_each_changed_constant():
    one = START.replace(b"0.25", b"0.26")
    two = one.replace(b"17", b"-17")
    assert distance(START) == 0 < distance(one) < distance(two) < distance(b"print(1)")


def test_distance_notices_order_but_not_spacing():
    assert distance(START.replace(b"a / b", b"b / a")) > 0
    assert distance(START.replace(b"a / b", b"a/b")) == 0


def test_distance_counts_the_files_that_stay_and_ignores_a_move():
    start = {"a": b"p q", "b": b"r s"}
    # Of the start's four pairs three are kept, and one is new.
    assert measure({"a": b"p q", "b": b"r t"}, start)["distance"] == 1 - 3 / 5
    assert measure({"a": b"p q", "c": b"r s"}, start)["distance"] == 0


@given(programs, programs)
def test_any_bytes_have_a_symmetric_distance_from_0_to_1(ours, theirs):
    features = measure(ours, theirs)
    assert tuple(features) == BUILT_IN
    assert 0 <= features["distance"] == measure(theirs, ours)["distance"] <= 1
