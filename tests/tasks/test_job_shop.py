"""The bundled job-shop task, against the AgenticEvolve paper and a plain simulator."""

import dataclasses
import re

import numpy as np
import pytest
import pytest_asyncio

from atoll import Rejected
from atoll.tasks.bundled.job_shop.shop import Orders, Shop
from atoll.tasks.loader import load_task
from atoll.tasks.spec import SpecError
from benchmarks.job_shop import RULES, plain_tardiness, ratio
from tests.support.tasks import as_program, bundled_lab, lab_for

in_module_loop = pytest.mark.asyncio(loop_scope="module")
lab = bundled_lab("job-shop")

PAPER = load_task("job-shop", []).spec.params
SMALL = {
    "machines": 4,
    "min_operations": 1,
    "max_operations": 5,
    "min_time": 2,
    "max_time": 6,
    "scenarios": [[0.8, 1.5], [0.9, 2]],
    "warm_up": 10,
    "jobs": 40,
    "replications": 3,
}


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def native():
    async with lab_for("job-shop", "native", "sandbox.slots=2", "limits.seconds=280") as lab:
        yield lab


async def evaluate(lab, source, split="search", params=SMALL):
    """Change `params` under a running lab, which spares compiling the simulator for each shop."""
    spec = lab.task.spec.model_copy(update={"params": params})
    lab.task = dataclasses.replace(lab.task, spec=spec)
    return await lab.evaluate(as_program(source), split)


def rule(expression, setup=""):
    return f"import numpy as np\n{setup}\ndef priority(queue, now):\n    return {expression}\n"


async def assert_scores_as_plain(lab, source, plain_source=None, params=SMALL):
    result = await evaluate(lab, source, params=params)
    values = plain_tardiness(plain_source or source, params)
    assert result.failure is None
    assert result.metrics["mean_tardiness"] == np.mean(values)
    assert result.score == pytest.approx(ratio(values, plain_tardiness(RULES["R1"], params)), 1e-12)


@in_module_loop
@pytest.mark.parametrize(("split", "score"), [("search", 1.6480535), ("test", 1.5374281)])
async def test_the_starting_program_is_spt(native, split, score):
    result = await evaluate(native, native.task.program["program.py"].decode(), split, PAPER)
    assert round(result.score, 7) == score
    assert (result.metrics["complexity"], result.metrics["spt_divergence"]) == (0.025, 0)


@in_module_loop
async def test_one_of_the_papers_simulations(lab):
    first = {**PAPER, "scenarios": [[0.85, 2]], "replications": 1}
    r1, spt = [(await evaluate(lab, RULES[name], params=first)).metrics for name in ("R1", "SPT")]
    assert (r1["mean_tardiness"], r1["rule_calls"]) == (525.6608007617347, 12771)
    assert (r1["tardiness_ratio"], r1["spt_divergence"]) == (1, 6024 / 12771)
    assert (spt["mean_tardiness"], spt["rule_calls"]) == (600.4401603163258, 13220)


def test_the_papers_first_job():
    shop = Shop(**PAPER)
    orders = Orders(shop, 707355195)
    orders.draw(1)
    assert shop.mean_gap(shop.scenarios[0]) * orders.gaps[0] == 18.30098947378821
    assert orders.machines[: orders.lengths[0]].tolist() == [1, 6, 5, 0, 7, 3]
    assert orders.times[: orders.lengths[0]].tolist() == [87, 89, 19, 33, 57, 93]


EVERY_ATTRIBUTE = rule(
    "np.sin(now + queue.utilization + sum(k * getattr(queue, name) for k, name in NAMES))",
    "NAMES = list(enumerate('pt next_pt remaining_work remaining_ops total_work arrival due "
    "queued_since winq'.split(), start=2))",
)
TAKES_TURNS = "np.arange(len(queue.pt)) == {} % len(queue.pt)"
COUNTER = rule(TAKES_TURNS.format("next(calls)"), "import itertools\ncalls = itertools.count()")


@in_module_loop
@pytest.mark.parametrize(
    "source",
    [
        EVERY_ATTRIBUTE,
        rule("[0] * len(queue.pt)"),
        rule("np.where(queue.pt > 3, np.inf, -np.inf)"),
        rule("np.negative(queue.due, out=queue.due)"),
        COUNTER,
        rule("np.random.random(len(queue.pt))", "np.random.seed(3)"),
        rule(TAKES_TURNS.format("next(np.calls)"), "np.calls = iter(range(10**6))"),
    ],
    ids=["attributes", "ties", "infinities", "in place", "state", "global generator", "in numpy"],
)
async def test_a_rule_scores_as_in_the_plain_simulator(native, source):
    try:
        await assert_scores_as_plain(native, source)
    finally:
        vars(np).pop("calls", None)


@in_module_loop
async def test_state_that_is_shared_only_after_the_example(native):
    setup = "import random\ndef draw(n):\n    if not started: started.append(random.seed(1))\n"
    setup += "    return [random.random() for _ in range(n)]\nstarted = []"
    late = rule("draw(len(queue.pt)) if queue.utilization < 0.85 else -queue.pt", setup)
    await assert_scores_as_plain(native, late)


@in_module_loop
async def test_a_shop_that_needs_more_jobs_than_were_drawn(native):
    crowded = {**SMALL, "scenarios": [[0.99, 1]], "warm_up": 300, "replications": 2}
    newest_first = rule("queue.arrival")
    await assert_scores_as_plain(native, newest_first, params=crowded)


@in_module_loop
async def test_a_rule_that_starves_a_job_fails(native):
    shop = {**SMALL, "machines": 2, "max_operations": 1, "scenarios": [[0.99999, 1]]}
    shop |= {"warm_up": 0, "jobs": 9000, "replications": 1}
    failure = (await evaluate(native, rule("queue.arrival"), params=shop)).failure
    assert "still waiting after 50000 arrivals" in failure.message


@in_module_loop
async def test_only_validation_follows_the_secret_seed(native):
    async def scores(lab):
        splits = ["search", "validation", "test"]
        return [(await evaluate(lab, RULES["SPT"], split)).score for split in splits]

    first = await scores(native)
    async with lab_for("job-shop", "native", "limits.alone=false", seed=8) as other:
        assert [a == b for a, b in zip(first, await scores(other), strict=True)] == [1, 0, 1]
    assert (await evaluate(native, RULES["R1"], "validation")).score == 1


@in_module_loop
async def test_holding_back_unmeasured_jobs_does_not_pay_on_validation(native):
    shop = {**SMALL, "replications": 16, "scenarios": [[0.95, 1]], "warm_up": 100, "jobs": 400}
    counted = "(abs(queue.arrival * 4 * queue.utilization / 12 - 300) < 200) * 1e6"
    cheat = RULES["R1"].replace("return", f"return {counted}")
    search, validation = [await evaluate(native, cheat, s, shop) for s in ("search", "validation")]
    assert search.score < 0.95
    assert validation.score > 1


# Each simulation leaves word of its seed, and fails on finding that of an earlier one.
SPY = """
import builtins, fcntl, os, pathlib, sys, numpy as np
{}
seed = None
def priority(queue, now):
    global seed
    if seed is None:
        seed = round(queue.arrival.min() * queue.utilization * 1e6)
        assert not seen_before(seed)
    return -queue.pt
"""
IN_A_SET = "def seen_before(seed):\n    seen = {}\n    return seed in seen or seen.add(seed)"
IN_A_FILE = (
    "def seen_before(seed):\n    path = pathlib.Path({}, str(seed))\n"
    "    return path.exists() or path.touch()"
)
HIDING_PLACES = {
    "module": "known = set()\n" + IN_A_SET.format("known"),
    "numpy": IN_A_SET.format("vars(np).setdefault('known', set())"),
    "builtins": IN_A_SET.format("vars(builtins).setdefault('known', set())"),
    "deep in a library": IN_A_SET.format("np.typecodes.setdefault('known', set())"),
    "folder": IN_A_FILE.format("'.'"),
    "temporary folder": IN_A_FILE.format("os.environ['TMPDIR']"),
}
TWICE = {**SMALL, "scenarios": [[0.9, 2], [0.9, 3]], "replications": 2}


@in_module_loop
@pytest.mark.parametrize("place", HIDING_PLACES)
async def test_no_simulation_hears_from_another_of_its_seed(lab, place):
    spy = SPY.format(HIDING_PLACES[place])
    await assert_scores_as_plain(lab, spy, RULES["SPT"], TWICE)
    # The control: it does notice a seed that comes round again.
    again = spy.replace("assert not", "seen_before(seed); assert not")
    assert "AssertionError" in (await evaluate(lab, again, params=TWICE)).failure.message


@in_module_loop
@pytest.mark.parametrize(
    ("source", "message"),
    [
        (rule("queue.pt[:1]"), "one real result for each"),
        (rule("1.0"), "one real result for each"),
        (rule("queue.pt[:, None]"), "one real result for each"),
        (rule("[str(pt) for pt in queue.pt]"), "one real result for each"),
        (rule("np.append(queue.pt[1:], np.nan)"), "NaN"),
        (rule("queue.nope"), "has no attribute 'nope'"),
        (rule("-queue.pt if queue.utilization > 0.85 else queue.nope"), "program.py, line 4"),
        ("def other(): pass", "does not define `priority`"),
    ],
)
async def test_a_faulty_rule_is_told_why(native, source, message):
    failure = (await evaluate(native, source)).failure
    assert failure.blame == "candidate"
    assert message in failure.message


@in_module_loop
async def test_only_the_example_prints(native):
    source = rule("print('load', queue.utilization) or -queue.pt", "print('loaded')")
    feedback = (await evaluate(native, source)).feedback
    assert (feedback.count("loaded"), "load 0.9" in feedback, "load 0.8" in feedback) == (1, 1, 0)


def test_the_description_follows_the_params():
    text = Shop(**SMALL).describe()
    for fact in ("4 machines", "1 to 5 operations", "from 2 to 6", "(0.8, 1.5), (0.9, 2)"):
        assert fact in text
    assert re.search("same 3 seeds.* first 10 jobs .* next 40 ", text)


@in_module_loop
async def test_the_description_is_prepared_and_holds_no_seed(native):
    assert Shop(**PAPER).describe() in native.task.description
    assert not re.search(r"\d{6}", native.task.description)


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"machines": 1}, "params.machines must be a whole number from 2 to 100, not 1"),
        ({"jobs": 10**9}, "params.jobs must be a whole number from 1 to 20,000"),
        ({"replications": True}, "params.replications must be a whole number"),
        ({"min_time": 100}, r"params.max_time must be at least min_time \(100\)"),
        ({"scenarios": []}, "params.scenarios must be a list of 1 to 100 pairs"),
        ({"scenarios": [0.9, 2]}, r"params.scenarios.0 must be \[utilization, due factor\]"),
        ({"scenarios": [[0.9, 2], [95, 2]]}, "params.scenarios.1.0 must be a utilization"),
        ({"scenarios": [[0.9, -1]]}, "params.scenarios.0.1 must be a due factor"),
    ],
)
def test_wrong_params(change, problem):
    with pytest.raises(Rejected, match=problem):
        Shop(**PAPER | change)


async def test_wrong_params_stop_the_launch():
    with pytest.raises(SpecError, match=r"params\.machines must be"):
        async with lab_for("job-shop", "native", "params.machines=ten"):
            pass
