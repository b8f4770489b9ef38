"""The bundled bin-packing task, against the figures of the AgenticEvolve and FunSearch papers."""

import math
import random
import re
from pathlib import Path

import pytest

from atoll.tasks.bundled.bin_packing.measures import l2_bound
from atoll.tasks.runtime.complexity import operation_count
from atoll.tasks.spec import SpecError
from tests.support.tasks import as_program, bundled_lab, lab_for

in_module_loop = pytest.mark.asyncio(loop_scope="module")
lab = bundled_lab("bin-packing")
BINPACK1 = Path(__file__).resolve().parents[3] / "shared/data/binpacking/binpack1.txt"


def rule(expression):
    return as_program(f"import numpy as np\ndef priority(item, bins):\n    return {expression}")


BEST_FIT = rule("-(bins - item)")
FIRST_FIT = rule("[0] * len(bins)")
FUNSEARCH = rule(
    "np.array([4, 3, 2, 1, 0.9, 0.95, 0.97, 0.98, 0.99])"
    "[np.searchsorted([2, 3, 5, 7, 9, 12, 15, 21], bins - item)]"
)


@in_module_loop
@pytest.mark.parametrize(("split", "score"), [("search", 6.553), ("test", 6.392)])
async def test_the_starting_program_is_best_fit(lab, split, score):
    result = await lab.evaluate(lab.task.program, split)
    assert round(result.score, 3) == score
    assert (result.metrics["complexity"], result.metrics["bf_divergence"]) == (0.05, 0)


@in_module_loop
@pytest.mark.parametrize(("program", "bins"), [(FIRST_FIT, 5167), (FUNSEARCH, 5116)])
async def test_reference_rules(lab, program, bins):
    metrics = (await lab.evaluate(program, "search")).metrics
    assert (metrics["bins_used"], metrics["lower_bound"]) == (bins, 4822)
    assert metrics["bf_divergence"] > 0


@pytest.mark.skipif(not BINPACK1.exists(), reason="needs OR-Library's binpack1.txt")
async def test_binpack1():
    async with lab_for("bin-packing", "native", f"params.instances={BINPACK1}") as lab:
        results = [await lab.evaluate(p, "search") for p in (FIRST_FIT, BEST_FIT, FUNSEARCH)]
    assert [round(result.score, 2) for result in results] == [6.42, 5.81, 5.30]


@in_module_loop
@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("bins[:1]", "one real number for each"),
        ("1.0", "one real number for each"),
        ("[str(b) for b in bins]", "one real number for each"),
        ("[[1], [1, 2]]", "one real number for each"),
        ("np.append(np.full(len(bins) - 1, np.inf), np.nan)", "NaN"),
        ("bins.nope", "has no attribute 'nope'"),
        ("bins if len(bins) <= 40 else bins.nope", "AttributeError in `priority`, at program.py"),
    ],
)
async def test_a_faulty_rule_is_told_why(lab, expression, message):
    failure = (await lab.evaluate(rule(expression), "search")).failure
    assert failure.blame == "candidate"
    assert message in failure.message


async def test_only_validation_follows_the_secret_seed():
    async def scores(seed):
        async with lab_for("bin-packing", "native", "params.sequences=10", seed=seed) as lab:
            return [(await lab.evaluate(BEST_FIT, split)).metrics for split in lab.task.spec.splits]

    first, again, other = await scores(1), await scores(1), await scores(2)
    assert first == again
    assert [a == b for a, b in zip(first, other, strict=True)] == [True, False, True]


async def test_params_set_the_workload_and_the_description():
    params = ["distribution=weibull", "capacity=100", "items=1000", "sequences=2"]
    async with lab_for("bin-packing", "native", *(f"params.{p}" for p in params)) as lab:
        result = await lab.evaluate(BEST_FIT, "search")
    mean_size = 45 * math.gamma(1 + 1 / 3)
    assert result.metrics["lower_bound"] == pytest.approx(2000 * mean_size / 100, rel=0.03)
    assert "capacity 100. There are 2 sequences of 1000 items" in lab.task.description
    assert "45 * rng.weibull(3)" in lab.task.description
    assert not re.search(r"\d{5}", lab.task.description), "a seed must not show"


@pytest.mark.parametrize(
    ("override", "problem"),
    [
        ("items=0", "params.items must be a whole number above 0"),
        ("items=1000000000", "params.items must be at most"),
        ("capacity=50", r"params.max_size must be from min_size \(20\) to capacity \(50\)"),
        ("distribution=normal", "uniform or weibull"),
        ("instances=20", "the path of an OR-Library file"),
    ],
)
async def test_wrong_params(override, problem):
    with pytest.raises(SpecError, match=problem):
        async with lab_for("bin-packing", "native", f"params.{override}"):
            pass


def lab_on_file(folder, content):
    (folder / "mine.txt").write_bytes(content)
    return lab_for("bin-packing", "native", f"params.instances={folder / 'mine.txt'}")


@pytest.mark.parametrize(
    "content",
    [
        b"1\n a \n 10 4 2\n4\n4\n6\n6\n",
        b"\xef\xbb\xbf1\r\n\r\n a \r\n 10\t4 2\r\n4\r\n4\r\n\r\n6\r\n6",
        b"1\n a \n 1.0 4 2\n0.4\n0.4\n0.60\n0.6\n",
    ],
)
async def test_an_or_library_file_is_the_only_split(tmp_path, content):
    async with lab_on_file(tmp_path, content) as lab:
        result = await lab.evaluate(BEST_FIT, "search")
    assert result.score == 50
    assert lab.task.spec.splits == ["search"]
    assert "capacity 10." in lab.task.description


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (b"", "line 1: the file ends before the number of instances"),
        (b"1\na\n10 3 1\n4\n4\n", "line 5: the file ends before size 3 of the 3"),
        (b"1\na\n10 1 1\n4\n4\n", "line 5: found '4' after the 1 instances"),
        (b"1\na\n10 2 1\n4\nfour\n", "line 5: expected size 2 .* found 'four'"),
        (b"1\na\n10 2 1\n0\n4\n", "line 4: expected size 1 .* found '0'"),
        (b"1\na\n10 2 1\n4\n11\n", "line 5: an item of size 11 is over the capacity of 10"),
        ("1\na\n10 1 1\n4\n".encode("utf-16"), "UTF-8"),
    ],
)
async def test_a_malformed_file_is_refused_by_line(tmp_path, content, problem):
    with pytest.raises(SpecError, match=problem):
        async with lab_on_file(tmp_path, content):
            pass


def test_l2_beats_the_simple_bound_where_items_cannot_share():
    items = [70, 70, 70, 35, 35, 35]
    assert (math.ceil(sum(items) / 100), l2_bound(items, 100)) == (4, 5)


def test_l2_matches_its_definition():
    def by_definition(items, capacity):
        def bound(a):
            alone = [item for item in items if item > capacity - a]
            large = [item for item in items if capacity / 2 < item <= capacity - a]
            small = [item for item in items if a <= item <= capacity / 2]
            overflow = sum(small) - (len(large) * capacity - sum(large))
            return len(alone) + len(large) + max(0, math.ceil(overflow / capacity))

        return max(map(bound, range(capacity // 2 + 1)))

    rng = random.Random(0)
    for _ in range(500):
        capacity = rng.randint(1, 30)
        items = [rng.randint(1, capacity) for _ in range(rng.randint(1, 12))]
        assert l2_bound(items, capacity) == by_definition(items, capacity)


def test_complexity_counts_each_called_helper_once():
    source = (
        "def unused(x): return x + x + x\n"
        "def gap(x): return abs(x - 1) + gap(x)\n"
        "def priority(item, bins): return gap(bins) * gap(item)\n"
    )
    assert operation_count(source, "priority") == 4
