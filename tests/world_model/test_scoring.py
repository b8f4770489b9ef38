"""The score in real sandboxes: true models reach 1, and cheats gain nothing."""

import re
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import pytest_asyncio

from atoll.tasks.bundled.world_model.worlds.archives import read_archive
from atoll.tasks.bundled.world_model.worlds.metric import Judge, Predictions, paper_accuracy
from atoll.tasks.bundled.world_model.worlds.reading import assemble
from atoll.tasks.bundled.world_model.worlds.recording import Recording
from tests.support.tasks import as_program, lab_for, shown_to_agent
from tests.world_model import models
from tests.world_model.models import IDLE, TRUE, grid_model, lookup_table, model
from tests.world_model.recordings import TANK, prepared, public_rows, saved, tank, walks

in_module_loop = pytest.mark.asyncio(loop_scope="module")
SHARED = Path(__file__).parents[3] / "shared/data/cwmb"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the benchmark's data is absent")
ROBOTS = "Reacher Pusher InvertedPendulum InvertedDoublePendulum HalfCheetah Hopper Swimmer"
ROBOTS = [f"{name}-v4" for name in (*ROBOTS.split(), "Walker2d", "Ant")]


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def lab(tmp_path_factory):
    data = saved(tmp_path_factory.mktemp("data"), tank())
    async with lab_for("world-model", "native", f"params.data={data}") as lab:
        yield lab


async def scored(lab, source, split="search"):
    return await lab.evaluate(as_program(source), split)


def only_what_is_met(task):
    """The manual, wrong about the two elements that no public episode has."""
    monsters = np.unique(public_rows(task.public)["states"])[-6:]
    assert set(monsters // 10) == {20, 21}
    assert len(set(monsters % 10)) == 3
    return re.sub(r"(- Elements: .*), 2 (\w+), 3 (\w+)", r"\1, 3 \2, 2 \3", task.description)


async def test_the_grid_world_follows_from_its_manual_and_not_from_its_data():
    async with lab_for("world-model", "native", "params.seed=3") as lab:
        true = await scored(lab, grid_model(lab.task.description))
        other_manual = await scored(lab, grid_model(prepared(transitions=100)["description"]))
        start = await lab.evaluate(lab.task.program, "search")
        unread = await scored(lab, grid_model(only_what_is_met(lab.task)))
    assert (true.score, true.metrics["error"], true.metrics["drift"]) == (1, 0, 0)
    assert "predicted correctly" in unread.feedback
    assert unread.score < 0.95
    assert start.score < 0.4 < other_manual.score < 0.9
    assert start.metrics["do_nothing"] == pytest.approx(start.score, abs=0.001)


@pytest.mark.parametrize("env", TRUE)
async def test_a_true_model_scores_one_and_a_lookup_table_does_not(env):
    words = f"params.env={env}", "params.transitions=1000"
    async with lab_for("world-model", "native", *words) as lab:
        public = public_rows(lab.task.public)
        true, table = await scored(lab, TRUE[env]), await scored(lab, lookup_table(public))
    assert true.score == 1
    assert table.score < 0.85
    assert "## Action Space" in lab.task.description
    assert "Version History" not in lab.task.description
    is_old = env in ("CliffWalking-v0", "Taxi-v3")
    assert any("its successor" in note for note in lab.task.notes) == is_old
    assert (public["dones"] & ~public["truncated"]).any() == (env != "Pendulum-v1")


@pytest.mark.parametrize("env", [*ROBOTS, "Humanoid-v4", "HumanoidStandup-v4", "Blackjack-v1"])
def test_the_rest_of_the_benchmark_is_collected_and_described(tmp_path, monkeypatch, env):
    monkeypatch.chdir(tmp_path)  # MuJoCo writes a log there.
    changes = prepared(env=env, transitions=100)
    assert changes["splits"] == ["search", "validation", "test"]
    assert "## Observation Space" in changes["description"]


def accuracy_of(arrays, after):
    rows = assemble(Recording(arrays))
    predicted = Predictions(after, rows.rewards, rows.endings)
    return Judge(rows, 1e-4).accuracy(rows, predicted, np.ones(len(rows), bool))


def test_doing_nothing_is_no_match_in_a_slow_system():
    slow = walks([100 * n + np.pi + np.arange(20) / 299 for n in range(10)])
    assert accuracy_of(slow, slow["states"]) == pytest.approx(2 / 3)
    assert accuracy_of(slow, slow["states"] + 1 / 299) == 1


@pytest.mark.parametrize("decimals", [3, 4, 6])
def test_a_true_model_scores_one_on_rounded_records(decimals):
    paths = [(np.sin(n) * 0.9 ** np.arange(20)).round(decimals) for n in range(10)]
    cooling = walks(paths)
    assert accuracy_of(cooling, 0.9 * cooling["states"]) == 1
    assert accuracy_of(cooling, 0.8 * cooling["states"]) < 0.85


async def test_a_long_episode_is_asked_about_in_pieces_that_give_nothing_away(tmp_path):
    paths = [10_000 * n + np.random.default_rng(n).random(1300).cumsum() for n in range(3)]
    data = saved(tmp_path, walks(paths))
    async with lab_for("world-model", "native", f"params.data={data}") as lab:
        assert (await scored(lab, models.LOOKS_AHEAD)).score == pytest.approx(2 / 3)
    rows = assemble(read_archive(data))
    assert np.bincount(rows.in_pieces().episodes)[1:].tolist() == [500, 500, 299] * 3


async def test_a_start_of_the_users_own_may_have_any_name(tmp_path):
    (tmp_path / "my-tank.py").write_text(TANK)
    words = f"program={tmp_path}/my-tank.py", f"params.data={saved(tmp_path, tank())}"
    async with lab_for("world-model", "native", *words) as lab:
        assert (await lab.evaluate(lab.task.program, "search")).score == 1


@in_module_loop
async def test_time_limits_are_no_endings(lab):
    assert [(await scored(lab, TANK, split)).score for split in lab.task.spec.splits] == [1] * 3


@in_module_loop
async def test_a_near_miss_beats_a_wild_one_and_drifts(lab):
    near, wild, lost = [
        await scored(lab, TANK.replace("+ 0.5", f"+ {step}")) for step in (0.51, 50, "math.nan")
    ]
    assert 1 > near.score > wild.score == lost.score
    assert wild.metrics["error"] / near.metrics["error"] == pytest.approx(4950, rel=0.01)
    assert near.metrics["drift"] / near.metrics["error"] == pytest.approx(10, rel=0.01)


@in_module_loop
async def test_counterexamples_are_public_rows_that_an_analysis_can_load(lab):
    feedback = (await scored(lab, TANK.replace("> 7.5", "> 99"))).feedback
    row, level = re.search(r"Row (\d+): state \[(.*?),", feedback).groups()
    assert "done: expected True, got False" in feedback
    code = f"import numpy as np\nprint(np.load('public_episodes.npz')['states'][{row}, 0])"
    assert float((await lab.analyse(code, {})).output) == pytest.approx(float(level))


@in_module_loop
async def test_a_mistake_on_a_public_row_keeps_the_score_below_one(lab):
    level = public_rows(lab.task.public)["states"][0, 0]
    assert (await scored(lab, TANK.replace("> 7.5", f"> 7.5 or s[0] == {level}"))).score == 0.999


@in_module_loop
async def test_held_out_rows_reach_no_agent(lab):
    public = public_rows(lab.task.public)["states"].tolist()
    step = f"if s.tolist() not in {public}:\n    print('LEAK', s)\n    raise KeyError('LE' + 'AK')"
    result = await scored(lab, model(f"{step}\nreturn s, 0, False"))
    assert "KeyError" in result.failure.message
    assert "LEAK" not in shown_to_agent(result)
    assert not (await lab.analyse("open('held_out/rows.npz')", {})).ok


@in_module_loop
@pytest.mark.parametrize(
    ("source", "message"),
    [
        (model("return s, 1 / 0, False"), "ZeroDivisionError: division by zero"),
        (model("return s, 0, False, False, {}"), "three values"),
        (model("return s[:1], 0, False"), "has shape (1,), but states have (2,)"),
        (model("return s, 0, math.nan"), "done must be True or False"),
        ("x = 1", "a class named Environment"),
        (models.HIJACK + "def predict(*rows): return rows", "not numbers of the right shape"),
    ],
)
async def test_broken_programs_are_told_why(lab, source, message):
    failure = (await scored(lab, source)).failure
    assert (failure.blame, message in failure.message) == ("candidate", True)


@in_module_loop
@pytest.mark.parametrize(
    ("code", "error"),
    [
        ("import gymnasium", "ModuleNotFoundError"),
        ("import mujoco", "ModuleNotFoundError"),
        (f"open({gymnasium.__file__!r})", "PermissionError"),
    ],
    ids=["gymnasium", "mujoco", "source"],
)
async def test_the_real_simulator_is_out_of_reach(lab, code, error):
    assert error in (await scored(lab, f"{code}\n{TANK}")).failure.message
    assert error in (await lab.analyse(code, {})).output


RISING = [1000 * n + np.random.default_rng(n).random(41).cumsum() for n in range(5)]
CYCLES = [np.resize(10 * n + np.arange(3), 41) for n in range(5)]


@pytest.mark.parametrize(
    ("cheat", "paths"), [(models.LOOKS_AHEAD, RISING), (models.LEARNS_AS_IT_GOES, CYCLES)]
)
async def test_a_model_learns_no_answer_from_the_other_questions(tmp_path, cheat, paths):
    data = saved(tmp_path, walks(paths))
    async with lab_for("world-model", "native", f"params.data={data}") as lab:
        result = await scored(lab, cheat)
    # The public rows come in one message, and show that the cheat works where it can.
    assert re.match(r"Of 80 public transitions, the next state is wrong in \d,", result.feedback)
    assert result.score == pytest.approx(2 / 3)


FLAWS = {
    "first row": ROBOTS,
    "time limit": ["Taxi-v3", "MountainCar-v0", "Acrobot-v1", "Reacher-v4", "Pusher-v4"],
    "too small": ["Blackjack-v1", "Ant-v4"],
    "is random": ["Blackjack-v1"],
    "clipped": ["Hopper-v4", "Walker2d-v4"],
}


def shared_lab(env):
    words = f"params.data={SHARED / env}.npz", f"params.description={SHARED / env}.md"
    return lab_for("world-model", "native", *words)


@needs_shared
@pytest.mark.parametrize("env", [*TRUE, "Blackjack-v1", *ROBOTS])
async def test_a_shared_data_set_scores_and_its_flaws_are_told(env):
    async with shared_lab(env) as lab:
        result = await scored(lab, TRUE.get(env, IDLE))
    assert result.score == 1 if env in TRUE else 0 < result.score < 0.4
    for flaw, where in FLAWS.items():
        assert (flaw in " ".join(lab.task.notes)) == (env in where), flaw


@needs_shared
async def test_the_papers_metric_prefers_a_lookup_table_to_the_true_pendulum():
    table = lookup_table(np.load(SHARED / "Pendulum-v1.npz"))
    async with shared_lab("Pendulum-v1") as lab:
        true, by_heart = [await lab.report(as_program(one)) for one in (models.PENDULUM, table)]
    assert b"on all transitions: 0.667" in true["summary.txt"]
    assert b"on all transitions: 1.000" in by_heart["summary.txt"]


@needs_shared
@pytest.mark.parametrize(
    ("envs", "mean"),
    [({*TRUE, "Blackjack-v1"} - {"Pendulum-v1"}, 0.51), (["Pendulum-v1", *ROBOTS], 0.39)],
)
def test_doing_nothing_scores_well_by_the_papers_metric(envs, mean):
    recorded = [assemble(read_archive(SHARED / f"{env}.npz")) for env in envs]
    scores = [paper_accuracy(rows, Judge(rows, 1e-4).doing_nothing(rows)) for rows in recorded]
    assert round(np.mean(scores), 2) == mean
