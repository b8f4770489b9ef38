"""Users' files and settings: what is read from them, and what is refused."""

import csv
import pickle
import venv
import zipfile

import numpy as np
import pytest

from atoll import Rejected
from tests.support.model_server import ModelServer, Say
from tests.support.runs import NATIVE, atoll
from tests.world_model.recordings import all_rows, prepared, public_rows, saved, tank, walks

TANK = tank()
COUNT = len(TANK["states"])


def spoilt(name, value):
    array = TANK[name].astype(float)
    array[3] = value
    return {name: array}


def table(folder, edit=lambda rows: rows, delimiter=","):
    header = "Episode,Level,Heat,Action,Reward,Next level,heat_next,Done,Truncated,Remark"
    names = ("episodes", "states", "actions", "rewards", "next_states", "dones", "truncated")
    rows = [
        [f"run {episode}", *state, action, reward, *after, done, cut, "fine"]
        for episode, state, action, reward, after, done, cut in zip(
            *(TANK[name].tolist() for name in names), strict=True
        )
    ]
    with open(folder / "steps.csv", "w", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(edit([header.split(","), *rows]))
    return folder / "steps.csv"


def assert_is_the_tank(changes):
    rows = all_rows(changes)
    for name, array in TANK.items():
        assert np.array_equal(rows[name], array), name
        assert rows[name].dtype == array.dtype


@pytest.mark.parametrize("delimiter", ",;\t")
def test_a_table_gives_the_same_transitions_and_its_names(tmp_path, delimiter):
    changes = prepared(data=table(tmp_path, delimiter=delimiter))
    assert_is_the_tank(changes)
    assert "state[1], Heat: from" in changes["description"]
    assert changes["notes"] == ["Columns left unread: Remark."]


@pytest.mark.parametrize(
    "header",
    [
        "eps_id,obs_0,obs_1,act,rew,obs_next_0,obs_next_1,done,timeout,next_action",
        "Episode,State[0],State[1],Action,Reward,NextState[0],NextState[1],Done,Truncated,action_prob",
    ],
)
def test_other_column_names(tmp_path, header):
    changes = prepared(data=table(tmp_path, lambda rows: [header.split(","), *rows[1:]]))
    assert_is_the_tank(changes)
    assert changes["notes"] == [f"Columns left unread: {header.split(',')[-1]}."]


def test_other_spellings_and_interleaved_episodes(tmp_path):
    steps = np.arange(COUNT) - np.searchsorted(TANK["episodes"], TANK["episodes"])
    mixed = {name: array[np.argsort(steps, kind="stable")] for name, array in TANK.items()}
    mixed["terminals"] = mixed.pop("dones") & ~mixed["truncated"]
    mixed["rewards"] = mixed["rewards"][:, None]
    spellings = {"states": "obs", "next_states": "next_obs", "truncated": "timeouts"}
    renamed = {spellings.get(name, name): array for name, array in mixed.items()}
    assert_is_the_tank(prepared(data=saved(tmp_path, renamed)))


def test_episodes_and_a_time_limit_are_worked_out(tmp_path):
    changes = prepared(data=saved(tmp_path, TANK, episodes=None, truncated=None))
    assert_is_the_tank(changes)
    assert "exactly 30 steps" in changes["notes"][0]


@pytest.mark.parametrize("noise", [1e-8, 1e-3])
def test_rows_that_join_only_roughly_stay_in_their_episodes(tmp_path, noise):
    data = saved(tmp_path, TANK, episodes=None, states=TANK["states"] * (1 + noise))
    assert np.array_equal(all_rows(prepared(data=data))["episodes"], TANK["episodes"])


def test_whole_episodes_are_held_out_and_each_part_has_endings(tmp_path):
    changes = prepared(data=saved(tmp_path, TANK))
    rows = all_rows(changes)
    assert len(set(zip(rows["episodes"], rows["parts"], strict=True))) == 10
    endings = rows["dones"] & ~rows["truncated"]
    assert set(rows["parts"][endings]) == {"public", "search", "validation", "test"}
    public = public_rows(changes["public"])
    assert np.array_equal(public["states"], rows["states"][rows["parts"] == "public"])
    reseeded = all_rows(prepared(data=saved(tmp_path, TANK), seed=1))
    assert not np.array_equal(reseeded["parts"], rows["parts"])


def test_too_little_data_is_said_to_be_so(tmp_path):
    changes = prepared(data=saved(tmp_path, tank(episodes=2)))
    assert changes["splits"] == ["search"]
    assert "too small to split" in changes["notes"][0]


@pytest.mark.parametrize(
    ("paths", "note"),
    [
        ([np.arange(401) / 3], "cut into 10 stretches"),
        ([np.arange(start, start + 41) / 3 for start in range(0, 400, 40)], "opens another"),
    ],
)
def test_one_long_recording_gives_no_held_out_answer_away(tmp_path, paths, note):
    changes = prepared(data=saved(tmp_path, walks(paths)))
    rows, public = all_rows(changes), public_rows(changes["public"])
    answers = rows["next_states"][rows["parts"] == "search"]
    assert len(answers) > 50
    assert not np.isin(answers, [public["states"], public["next_states"]]).any()
    assert note in changes["notes"][0]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"states": np.array([[0.0], [1.0, 2.0]], object)}, "states holds pickled objects"),
        (spoilt("next_states", np.nan), "next_states is NaN or missing, in transition 4"),
        (spoilt("rewards", np.inf), "rewards is infinite"),
        (spoilt("dones", 2), "neither 0 nor 1"),
        ({"actions": TANK["actions"][1:]}, f"lengths differ: .*actions {COUNT - 1}"),
        ({"next_states": TANK["states"][:, :1]}, "but next_states has"),
        ({"rewards": TANK["states"]}, "rewards has 2 numbers in a row"),
        ({"rewards": np.float64(1)}, "rewards is one number"),
        ({"actions": np.zeros((COUNT, 0))}, "actions has 0 numbers"),
        ({"actions": TANK["actions"].astype(str)}, "where real numbers belong"),
        ({"dones": None}, "it lacks dones"),
        ({name: array[:0] for name, array in TANK.items()}, "it has 0 transitions"),
        ({name: array[::-1] for name, array in TANK.items()}, "out of order"),
    ],
)
def test_bad_arrays(tmp_path, changes, message):
    with pytest.raises(Rejected, match=message):
        prepared(data=saved(tmp_path, TANK, **changes))


@pytest.mark.parametrize(
    ("shape", "megabytes", "message"),
    [((10**12,), 0, "limit of 8,000,000 numbers"), ((5,), 70, "65 MB"), ((5,), 0, "damaged")],
)
def test_archives_that_claim_or_hold_too_much(tmp_path, shape, megabytes, message):
    path = saved(tmp_path, TANK, states=None)
    header = {"descr": "<f8", "fortran_order": False, "shape": shape}
    with (
        zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("states.npy", "w") as member,
    ):
        np.lib.format.write_array_header_1_0(member, header)
        member.write(bytes(megabytes * 10**6))
    with pytest.raises(Rejected, match=message):
        prepared(data=path)


@pytest.mark.parametrize("name", ["steps.npz", "steps.pkl"])
def test_a_pickle_is_never_loaded(tmp_path, name):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "sprung"), "w")

    (tmp_path / name).write_bytes(pickle.dumps(Trap()))
    with pytest.raises(Rejected, match=r"numpy\.savez"):
        prepared(data=tmp_path / name)
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda rows: [*rows[:3], rows[3][:4], *rows[4:]], "NaN or missing, in transition 3"),
        (lambda rows: [row[:3] + row[4:] for row in rows], "no column for: action"),
        (lambda rows: [row[:1] + row[2:] for row in rows], "'Next level', but no 'level'"),
        (lambda rows: [*rows, [*rows[1][:7], "maybe"]], "'maybe' in column 'Done'"),
    ],
)
def test_bad_tables(tmp_path, edit, message):
    with pytest.raises(Rejected, match=message):
        prepared(data=table(tmp_path, edit))


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"env": "CartPol-v1"}, "Did you mean: `CartPole`"),
        ({"env": "no_such_module:Thing-v0"}, r"\.\[world-model\]"),
        ({"env": "CartPole-v1", "env_options": {"colour": 1}}, "colour"),
        ({"description": "lost.md"}, "a file that exists"),
        ({"tolerance": 0}, "params.tolerance must be"),
        ({"plan": True, "planner": {"plans": 5}}, "none of simulations"),
        ({"plan": True, "planner": {"horizon": 0.5}}, "whole number"),
    ],
)
def test_bad_settings(params, message):
    with pytest.raises(Rejected, match=message):
        prepared(**params)


def test_data_must_fit_the_environment_that_it_is_played_in(tmp_path):
    with pytest.raises(Rejected, match=r"Name it with params\.env"):
        prepared(data=saved(tmp_path, TANK), plan=True)
    with pytest.raises(Rejected, match="but those of CartPole-v1 have"):
        prepared(data=saved(tmp_path, TANK), env="CartPole-v1")


def test_a_failed_install_of_gymnasium_names_the_extra(tmp_path, monkeypatch):
    venv.create(tmp_path / "bare", symlinks=True)
    monkeypatch.setenv("PATH", str(tmp_path))  # No uv, and that Python has no pip.
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    words = NATIVE, f"sandbox.python={tmp_path}/bare/bin/python", "requirements=[gymnasium]"
    assert 'pip install ".[world-model]"' in " ".join(
        atoll("eval", "world-model", *words).output.split()
    )


def test_bad_data_stops_a_run_before_any_request(tmp_path):
    data = saved(tmp_path, TANK, **spoilt("states", np.nan))
    with ModelServer(lambda seen: Say("Hello")) as server:
        words = [NATIVE, f"params.data={data}", *server.overrides("chat")]
        result = atoll("run", "world-model", "--out", tmp_path / "run", *words)
    assert (result.exit_code, server.requests) == (2, [])
    assert "states is NaN" in " ".join(result.output.split())
