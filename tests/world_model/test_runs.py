"""Whole runs, planning with the winner, and loading it into Gymnasium."""

import io
import json
import runpy
from itertools import count

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from atoll.tasks.bundled.world_model.worlds.grid import Grid
from atoll.tasks.bundled.world_model.worlds.returns import Copy
from tests.support.model_server import ModelServer, Say
from tests.support.runs import NATIVE, atoll, events_of, submit, summary_of
from tests.support.tasks import as_program, lab_for
from tests.world_model.models import IDLE, TRUE, grid_model, model
from tests.world_model.recordings import TANK, prepared, saved, tank

# The checker would like actions from -1 to 1, which is not for a model to choose.
pytestmark = pytest.mark.filterwarnings("ignore:.*symmetric and normalized space")
FEW = "params.transitions=400"


def repairing(true, in_one_shot):
    """Writes models that crash until it is told why, then a wrong one, and then the true one."""
    crash, counterexample = "has no attribute 'stat'", ": expected "
    repairs = [
        ([crash], true.replace("s = self.s", "s, a = self.s, 0 * a")),
        ([crash, counterexample], true),
    ]
    attempts = count(1)

    def script(seen):
        cues, source = repairs[0]
        if any(cue in json.dumps(seen.body) for cue in cues):
            repairs[:] = repairs[1:] or repairs
        else:
            source = true.replace("s = self.s", "s = self.stat")
        source += f"# Attempt {next(attempts)}\n"
        return Say(f"```python\n{source}```") if in_one_shot else submit(source)

    return script


def loaded(folder):
    runpy.run_path(str(folder / "gym_env.py"))
    env = gymnasium.make("WorldModel-v0")
    del gymnasium.registry["WorldModel-v0"]
    check_env(env.unwrapped)
    return env


@pytest.mark.parametrize("policy", ["gif-mcts", "worldcoder", "tree"])
@pytest.mark.parametrize("source", ["env", "data", "grid"])
def test_a_run_repairs_its_mistakes_and_stops_at_the_target(tmp_path, policy, source):
    (tmp_path / "system.md").write_text("A tank that leaks a tenth.")
    data = [f"params.data={saved(tmp_path, tank())}", f"params.description={tmp_path}/system.md"]
    params, true, described = {
        "env": (["params.env=CartPole-v1"], TRUE["CartPole-v1"], "un-actuated joint"),
        "data": (data, TANK, "A tank that leaks a tenth."),
        "grid": ([], grid_model(prepared(transitions=100)["description"]), "The manual"),
    }[source]
    method = ["search.islands=1"] if policy == "tree" else ["--preset", policy]
    with ModelServer(repairing(true, in_one_shot=policy != "tree")) as server:
        words = [
            NATIVE,
            FEW,
            *params,
            *method,
            *server.overrides("chat"),
            "budget.commits=30",
            "search.finalists=1",
        ]
        summary = summary_of("run", "world-model", "--out", tmp_path / "run", *words)
    assert (summary["stop_reason"], server.rejections) == ("target", [])
    assert summary["best"]["score"] == summary["best"]["splits"]["test"]["score"] == 1
    scores = [commit["score"] for commit in events_of(tmp_path / "run", "commit")[1:]]
    assert scores[0] is None
    assert 0 < min(filter(None, scores)) < 1
    assert described in json.dumps(server.requests[0].body)
    loaded(tmp_path / "run/artifacts")


HANGS_IN_PLANNING = (
    "return s, 0, 'planners' in __import__('sys')._getframe(3).f_code.co_filename"
    " and any(iter(int, 1))"
)


async def reported(source, *words, kind="native", progress=None):
    async with lab_for("world-model", kind, FEW, *words) as lab:
        return await lab.report(
            as_program(source or grid_model(lab.task.description)), progress=progress
        )


def mean_returns(artifacts):
    table = np.loadtxt(io.BytesIO(artifacts["returns.csv"]), delimiter=",", skiprows=1, ndmin=2)
    return table.mean(axis=0)


@pytest.mark.parametrize(
    ("env", "steps", "least", "most_at_random"),
    [
        ("CartPole-v1", 100, 90, 45),
        ("CliffWalking-v0", 50, -40, -100),
        ("Pendulum-v1", 80, -350, -400),
    ],
)
async def test_planning_with_a_true_model_beats_random_play(
    tmp_path, env, steps, least, most_at_random
):
    plan = "params.plan=true", "params.plan_episodes=1", f"params.plan_steps={steps}"
    artifacts = await reported(TRUE[env], f"params.env={env}", *plan)
    with_model, with_truth, at_random = mean_returns(artifacts)
    if env == "CartPole-v1":  # Always done: a third of an ordinary step, and all of an ending.
        assert b"reward and done has an accuracy of 0.667" in artifacts["summary.txt"]
    assert at_random < most_at_random < least < with_model
    assert with_model == pytest.approx(with_truth, rel=0.05)

    for name, content in artifacts.items():
        (tmp_path / name).write_bytes(content)
    ours, real = loaded(tmp_path), gymnasium.make(env.replace("-v0", "-v1"))
    ours.reset(options={"state": real.reset(seed=1)[0]})
    real.action_space.seed(1)
    for action in (real.action_space.sample() for _ in range(5)):
        for predicted, true in zip(ours.step(action)[:4], real.step(action), strict=False):
            assert predicted == pytest.approx(true, abs=1e-4)


async def test_returns_come_from_the_real_world_whatever_the_model_promises(kind):
    shown, plan = [], ["params.plan=true", "params.plan_episodes=3", "params.planner={horizon: 20}"]
    true = await reported(None, *plan, kind=kind, progress=shown.append)
    boastful = await reported(model("return s, 1000, True"), *plan, kind=kind)
    assert b"Normalised return: 1.000." in true["summary.txt"]
    assert mean_returns(true)[0] > 0 >= mean_returns(boastful)[0]
    assert "Planning, episode 3 of 3" in shown


async def test_a_mujoco_simulator_is_copied_to_plan_with():
    plan = "params.plan=true", "params.plan_episodes=1", "params.plan_steps=20"
    small = "params.planner={plans: 30, horizon: 10, replan: 2, iterations: 2}"
    artifacts = await reported(IDLE, "params.env=InvertedPendulum-v4", *plan, small)
    _, with_truth, at_random = mean_returns(artifacts)
    assert at_random < 15 < with_truth


def test_to_keep_out_of_every_fight_loses_at_the_time_limit():
    grid = Grid(0)
    grid.reset(0)
    steps = [grid.step(np.array(0))[1:] for _ in range(1000)]
    assert steps == [(0, False, False)] * 999 + [(-1, False, True)]


def test_a_simulator_that_cannot_be_copied_is_found_out():
    class Sealed(Grid):
        def imitate(self, other):
            pass

    assert [Copy(kind(0), kind(0)).is_faithful() for kind in (Grid, Sealed)] == [True, False]


@pytest.mark.parametrize(
    ("step", "words", "message"),
    [
        ("return s, 0, False", ["params.plan_minutes=0.001"], "stopped at params.plan_minutes"),
        (HANGS_IN_PLANNING, ["params.plan_minutes=0.02"], "stopped at params.plan_minutes"),
        ("return -s - 1, (0,)[int(s[0] < 0)], False", [], "because the model failed"),
    ],
)
async def test_the_rest_of_the_report_outlasts_planning(step, words, message):
    artifacts = await reported(model(step), "params.plan=true", *words)
    assert message in artifacts["summary.txt"].decode()
    assert "gym_env.py" in artifacts


def test_with_no_params_a_run_prints_its_summary(tmp_path):
    small = FEW, "budget.commits=1", "search.finalists=1"
    result = atoll("run", "world-model", NATIVE, *small, "--out", tmp_path / "run")
    assert (result.exit_code, "doing nothing" in result.output) == (0, True)
