"""Many calls in one message, and evaluators that use several cores."""

import pytest

from tests.support.tasks import WIRE, as_program, new_lab, scenario_lab, shown_to_agent

in_module_loop = pytest.mark.asyncio(loop_scope="module")
lab = scenario_lab(
    """
import os, time
import numpy as np
from atoll import CandidateError

_ROWS = np.arange(8.0).reshape(4, 2)

def _said(value):
    return {"score": 1, "feedback": repr(value)}

def rounds(candidate):
    with candidate.batch("f", 3) as batch:
        results = [batch.call(_ROWS, counts).tolist() for counts in ([1, 0, 3], [2, 1, 1])]
        return _said((*results, batch.independent()))

def pairs(candidate):
    with candidate.batch("f", 2, shape=(2,)) as batch:
        return _said(batch.call(_ROWS, [3, 1]).tolist())

def shown(candidate):
    with candidate.public():
        return rounds(candidate)

def hurried(candidate):
    with candidate.time_limit(0.2):
        return rounds(candidate)

def miscounted(candidate):
    candidate.batch("f", 2).call(_ROWS, [1, 1])

def plain(candidate):
    return _said(candidate.call("f", _ROWS))

def _twice(candidate, item):
    return [candidate.call("f", item), candidate.call("f", item)]

def spread(candidate):
    return _said(candidate.parallel(_twice, range(5)))

def recovering(candidate):
    try:
        candidate.parallel(_twice, [0, 1])
    except CandidateError:
        return _said(candidate.call("f", 2))

def buggy(candidate):
    candidate.parallel(lambda _, item: {}["secret"], [0])

def vanishing(candidate):
    candidate.parallel(lambda _, item: os._exit(0), [0])
""",
    limits={"alone": True},
)
COUNTING = "calls = 0\ndef f(rows):\n    global calls\n    calls += 1\n    return {}\n"
COUNTED = "([101.0, 105.0, 109.0, 113.0], [201.0, 205.0, 109.0, 213.0], True)"


@in_module_loop
async def test_each_copy_gets_its_rows_and_keeps_its_state(lab):
    program = as_program(COUNTING.format("100 * calls + rows.sum(axis=1)"))
    assert (await lab.evaluate(program, "rounds")).feedback == COUNTED


@in_module_loop
async def test_each_copy_has_its_own_helper_modules(lab):
    main = b"import lib.state\ndef f(rows):\n    from lib.state import f\n    return f(rows)\n"
    helper = COUNTING.format("100 * calls + rows.sum(axis=1)").encode()
    result = await lab.evaluate({"program.py": main, "lib/state.py": helper}, "rounds")
    assert result.feedback == COUNTED


@in_module_loop
async def test_a_result_can_be_an_array_for_each_row(lab):
    result = await lab.evaluate(as_program("def f(rows): return rows[:, ::-1] > 2"), "pairs")
    assert result.feedback == "[[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [1.0, 1.0]]"


@in_module_loop
@pytest.mark.parametrize(
    ("statement", "independent"),
    [
        ("np.median(rows), np.random.default_rng(0).random(), rows / 0, print(1)", True),
        ("import heapq, statistics, collections", True),
        ("np.random.random()", False),
        ("random.random()", False),
        ("np.seen = 1", False),
        ("builtins.seen = 1", False),
        ("os.environ['SEEN'] = '1'", False),
        ("open('seen', 'w').close()", False),
        ("import helper", False),
    ],
)
async def test_state_outside_the_copies_is_noticed(lab, statement, independent):
    source = (
        f"import builtins, os, random, numpy as np\ndef f(rows):\n {statement}\n return rows[:, 0]"
    )
    result = await lab.evaluate({**as_program(source), "helper.py": b""}, "rounds")
    assert result.feedback.endswith(f"{independent})")


@in_module_loop
@pytest.mark.parametrize("lock", ["flock", "lockf"])
async def test_a_batch_cannot_signal_through_file_locks(lab, lock):
    program = as_program(f"import fcntl\nfcntl.{lock}(open('/dev/null'), fcntl.LOCK_SH)\nf = len")
    assert "No locks available" in (await lab.evaluate(program, "rounds")).failure.message
    assert (await lab.evaluate(program, "plain")).feedback == "4"


@in_module_loop
async def test_rows_are_hidden_unless_public(lab):
    program = as_program(
        "def f(rows):\n    print('saw', rows[0, 1])\n    raise KeyError('sent 1.0')"
    )
    hidden, shown = [await lab.evaluate(program, split) for split in ("rounds", "shown")]
    assert "KeyError in `f`, at program.py, line 3" in hidden.failure.message
    assert "saw" not in shown_to_agent(hidden)
    assert "saw 1.0" in hidden.failure.detail
    assert "saw 1.0" in shown_to_agent(shown)


@in_module_loop
@pytest.mark.parametrize(
    ("source", "split", "message"),
    [
        ("def f(rows): return [0, 0]", "rounds", "one real result for each"),
        ("def f(rows): return rows[:, 0] * 1j", "rounds", "one real result for each"),
        ("def f(rows): return rows[:, 0]", "pairs", "one real result for each"),
        (f"{WIRE}def f(rows): wire.send(bytes(31))", "rounds", "malformed"),
        (f"{WIRE}def f(rows): wire.send((0, [1.0] * 4))", "rounds", "malformed"),
        ("import os\ndef f(rows): os.abort()", "rounds", "SIGABRT in `f`"),
        ("import time\ndef f(rows): time.sleep(60)", "hurried", "time limit of 0.2 seconds"),
        ("1 / 0", "rounds", "ZeroDivisionError while loading"),
    ],
)
async def test_a_faulty_program_is_blamed(lab, source, split, message):
    failure = (await lab.evaluate(as_program(source), split)).failure
    assert failure.blame == "candidate"
    assert message in failure.message


@in_module_loop
@pytest.mark.parametrize(
    ("split", "detail"),
    [
        ("miscounted", "counts must give each copy"),
        ("buggy", '{}["secret"]'),
        ("vanishing", "a worker ended without a result"),
    ],
)
async def test_a_faulty_evaluator_is_blamed(lab, split, detail):
    failure = (await lab.evaluate(as_program("f = len"), split)).failure
    assert failure.blame == "evaluator"
    assert detail in failure.detail
    assert detail not in failure.message


@in_module_loop
async def test_parallel_gives_each_item_a_new_process_and_keeps_the_order(lab):
    result = await lab.evaluate(as_program(COUNTING.format("10 * rows + calls")), "spread")
    assert result.feedback == "[[1, 2], [11, 12], [21, 22], [31, 32], [41, 42]]"


@in_module_loop
async def test_a_failure_ends_the_other_workers_and_can_be_caught(lab):
    program = as_program("import time\ndef f(x): return 1 / x if x != 1 else time.sleep(600)")
    assert (await lab.evaluate(program, "recovering")).feedback == "0.5"


@in_module_loop
async def test_what_a_worker_sent_stays_hidden(lab):
    program = as_program("def f(x):\n    print('saw', x)\n    raise KeyError(f'got {x}')")
    result = await lab.evaluate(program, "spread")
    assert "program.py, line 3" in result.failure.message
    assert "saw" not in shown_to_agent(result)
    assert "saw" in result.failure.detail


async def test_waiting_in_workers_counts_against_the_program(tmp_path):
    evaluator = "def evaluate(c, split): c.parallel(lambda c, x: c.call('f', x), [1, 2])"
    program = "import time\ndef f(x): time.sleep(60)"
    async with new_lab(tmp_path, "native", evaluator, program, limits={"seconds": 3}) as lab:
        failure = (await lab.evaluate(lab.task.program, "search")).failure
    assert failure.message == "The program ran past the time limit of 3 seconds."


async def test_an_alarm_as_the_workers_end_loses_none_of_their_waiting(tmp_path):
    evaluator = """
        from atoll.tasks.runtime.errors import OutOfTime
        from atoll.tasks.runtime.workers import Worker

        def ring(worker):
            raise OutOfTime

        def evaluate(c, split):
            Worker.end = ring
            c.parallel(lambda c, x: c.call("f", x), [1])
    """
    program = "import time\ndef f(x): time.sleep(3)"
    async with new_lab(tmp_path, "native", evaluator, program, limits={"seconds": 5}) as lab:
        failure = (await lab.evaluate(lab.task.program, "search")).failure
    assert failure.message == "The program ran past the time limit of 5 seconds."


async def test_a_second_alarm_lets_the_first_be_handled(tmp_path):
    evaluator = """
        import signal

        def evaluate(c, split):
            try:
                signal.raise_signal(signal.SIGALRM)
            finally:
                signal.raise_signal(signal.SIGALRM)
                print("tidied", "up")
    """
    async with new_lab(tmp_path, "native", evaluator) as lab:
        assert "tidied up" in (await lab.evaluate(lab.task.program, "search")).failure.detail


@pytest.mark.parametrize(("alone", "cores"), [(True, 2), (False, 1)])
async def test_an_evaluation_uses_only_the_cores_that_it_holds(tmp_path, alone, cores):
    evaluator = """
        import os
        def evaluate(candidate, split, context):
            workers = set(candidate.parallel(lambda *_: os.getpid(), range(6)))
            return {"score": len(workers), "cores": context.cores}
    """
    spec = {"limits": {"alone": alone}, "sandbox": {"slots": 2}}
    async with new_lab(tmp_path, "native", evaluator, **spec) as lab:
        result = await lab.evaluate(lab.task.program, "search")
    assert result.metrics == {"score": cores, "cores": cores}


@pytest.mark.parametrize(("public", "imports"), [(["fast.py"], 1), ([], 2)])
async def test_a_public_numba_module_is_imported_once_a_run(tmp_path, public, imports):
    files = {"fast.py": "import os\npid = os.getpid()\ndef unused():\n    import numba"}
    evaluator = "import fast\ndef evaluate(candidate, split): return {'score': fast.pid}"
    async with new_lab(tmp_path, "native", evaluator, files=files, public=public) as lab:
        scores = {(await lab.evaluate(lab.task.program, "search")).score for _ in range(2)}
    assert len(scores) == imports


async def test_only_the_first_failure_among_all_workers_names_its_line(tmp_path):
    evaluator = """
        from atoll import CandidateError

        def told(candidate, case):
            try:
                candidate.call("f", case)
            except CandidateError as error:
                return str(error).partition("program.py, ")[2][:6]

        def evaluate(c, split):
            lines = [*c.parallel(told, [0, 1]), *c.parallel(told, [2]), told(c, 3)]
            return {"score": 1, "feedback": ", ".join(set(lines))}
    """
    program = "def f(x):\n" + "".join(f"    assert x != {case}\n" for case in range(4))
    spec = {"limits": {"alone": True}, "sandbox": {"slots": 2}}
    async with new_lab(tmp_path, "native", evaluator, program, **spec) as lab:
        result = await lab.evaluate(lab.task.program, "search")
    assert result.feedback in ("line 2", "line 3")


async def test_workers_start_while_a_thread_of_the_evaluator_starts_processes(tmp_path):
    evaluator = """
        from threading import Thread

        def churn(candidate):
            for _ in range(30):
                candidate.call("f")
                candidate.restart()

        def evaluate(c, split):
            (thread := Thread(target=churn, args=[c])).start()
            while thread.is_alive():
                c.parallel(lambda each, _: each.call("f"), [0])
            return {"score": 1}
    """
    program = "def f(): pass"
    async with new_lab(tmp_path, "native", evaluator, program, limits={"seconds": 10}) as lab:
        assert (await lab.evaluate(lab.task.program, "search")).score == 1
