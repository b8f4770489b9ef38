"""Reading a user's record, holding rows out, and measuring a run against it."""

import time

import numpy as np
import pytest

from atoll import Rejected
from atoll.tasks.bundled.system_design.design.distances import distances, scales_of
from atoll.tasks.bundled.system_design.design.facts import MEASURES
from atoll.tasks.bundled.system_design.design.observations import Observations, read_observations
from atoll.tasks.bundled.system_design.design.preparing import _skeleton
from atoll.tasks.bundled.system_design.design.settings import Settings
from atoll.tasks.bundled.system_design.dynamics import Record, parse
from atoll.tasks.loader import load_task

MODEL = parse('start = 0\nstop = 10\ndt = 1\nx: "Tank Level" = stock(1)\nd_x = flow\nflow = 1')
PLAIN = "time,Tank Level,flow\n0,1,1\n0.5,,1.25\n2,3.5,\n7,8,1\n10,11,0.75\n"
PARAMS = load_task("system-design").spec.params


def read(folder, content, **params):
    (folder / "seen.csv").write_bytes(content.encode())
    return read_observations(Settings.of(PARAMS | params | {"record": folder / "seen.csv"}), MODEL)


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        "\ufeff" + PLAIN.replace("\n", "\r\n"),
        PLAIN.replace(",", ";").replace(".", ","),
        "Tank 4, north site, second week, by hand\n\n" + PLAIN + "Total,23.5,4\n",
        PLAIN.replace("time,Tank Level", "Time (s),tank_level [m]").replace(",,", ",NA,"),
        "flow,note,day,x\n0.75,a,10,11\n1,,0,1\n1.25,b,0.5,\n,,2,3.5\n1,,7,8\n,,8,\n",
    ],
)
def test_a_record_reads_the_same_however_it_was_saved(tmp_path, content):
    observed = read(tmp_path, content)

    assert observed.time.tolist() == [0, 0.5, 2, 7, 10]
    np.testing.assert_array_equal(observed.columns["x"], [1, np.nan, 3.5, 8, 11])
    np.testing.assert_array_equal(observed.columns["flow"], [1, 1.25, np.nan, 1, 0.75])


def test_columns_can_be_paired_by_hand_and_those_left_out_are_named(tmp_path):
    content = PLAIN.replace("time,Tank Level,flow", "Zeit,Pegel,Zulauf") + "9,10,1\n"

    observed = read(tmp_path, content, time="Zeit", columns={"Pegel": "tank level"})

    assert list(observed.columns) == ["x"]
    assert "'Zulauf' names no variable" in observed.notes[0]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (PLAIN + "11,1,1\n", "runs only from 0 to 10"),
        (PLAIN.replace("Tank Level,flow", "a,b"), "nothing to fit.*Tank Level"),
        (PLAIN.replace("3.5", "3.5x"), "line 4: '3.5x'"),
        (PLAIN.replace("flow", "x"), "two columns are both x"),
        ("time,x\n1,1\n2,2\n", "5 or more"),
        ("x,flow\n1,1\n2,2\n", "params.time"),
        ("time,x\n2024-01-01,1\n2024-01-02,2\n", "'2024-01-01', and dates"),
        ("id,Date,x\n" + "".join(f"{n},0{n}/01/2024,1\n" for n in range(1, 7)), "'Date'.*dates"),
        ("date,x\n20240131,1\n20240201,2\n", "'20240131', and dates"),
        ("", "no row of column names"),
    ],
)
def test_a_record_that_cannot_be_used_says_why(tmp_path, content, reason):
    with pytest.raises(Rejected, match=reason):
        read(tmp_path, content)


@pytest.mark.parametrize("count", [5, 8, 19, 200])
def test_every_time_is_in_one_split_and_the_end_is_held_out(count):
    time = np.repeat(np.arange(count, dtype=float), 2)
    search, validation, test = (
        set(Observations(time, {"x": time}).of_split(split).time)
        for split in ("search", "validation", "test")
    )

    assert sorted([*search, *validation, *test]) == list(range(count))
    assert validation and 0 in search and count - 1 in test
    assert len(search) >= 0.6 * count


def test_distances_skip_gaps_and_dtw_forgives_a_lag():
    time = np.arange(41.0)
    values = np.where(time == 20, 4.0, 0.0)
    values[3] = np.nan
    late = Record(time, {"x": np.where(time == 21, 4.0, 0.0)})

    found = distances([late], Observations(time, {"x": values}), {"x": 1.0})

    assert found == {"l1": 8 / 40, "dtw": 0, "wasserstein": 0}


def test_several_columns_count_alike_whatever_their_units():
    time = np.arange(2.0)
    observed = Observations(time, {"a": np.array([-1.0, 1]), "b": np.array([-1e9, 1e9])})
    flat = Record(time, {"a": np.zeros(2), "b": np.zeros(2)})

    assert distances([flat], observed, scales_of(observed))["l1"] == 1


@pytest.mark.parametrize(
    ("values", "turns"),
    [([1, 1, 1], 0), ([0, 5, 4.9, 10], 0), ([0, 9, 2], 1), ([9, 0, 9, 0, 9], 3)],
)
def test_turns_ignore_ripples(values, turns):
    assert MEASURES["turns"](np.arange(len(values)), np.array(values)) == turns


def test_a_wide_record_finds_its_variables_in_a_large_model_at_once(tmp_path):
    model = parse("start = 0\nstop = 9\ndt = 1\n" + "".join(f"v{n} = t\n" for n in range(4000)))
    rows = [
        ["time", *(f"V {n} (kg)" for n in range(3100, 4000))],
        *([t] * 901 for t in "01234" * 5),
    ]
    (path := tmp_path / "wide.csv").write_text("\n".join(map(",".join, rows)))

    began = time.process_time()
    observed = read_observations(Settings.of(PARAMS | {"record": path}), model)

    assert time.process_time() - began < 2
    assert list(observed.columns) == [f"v{n}" for n in range(3100, 4000)]


def test_headings_in_another_script_get_short_names():
    columns = {chr(0x4E00 + n): np.arange(9.0) for n in range(500)}

    model = parse(_skeleton(Observations(np.arange(9.0), columns)))

    stocks = [variable for variable in model.recorded if variable.kind == "stock"]
    assert [stock.label for stock in stocks] == list(columns)
    assert [stock.name for stock in stocks[:4]] == ["x", "x_", "x_3", "x_4"]
