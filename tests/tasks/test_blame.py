"""A candidate's failure and an evaluator's bug are told apart, each with its reason."""

import pytest

from atoll.tasks.spec import SpecError
from tests.support.tasks import WIRE, as_program, scenario_lab

pytestmark = pytest.mark.asyncio(loop_scope="module")

SCENARIOS = """
import ctypes, os, signal, sys, time

import numpy as np

from atoll import CandidateError, Rejected

def once(candidate):
    return {"score": candidate.call("f", 1)}

def often(candidate):
    return {"score": sum(candidate.call("f", 1) for _ in range(5000))}

def forgiving(candidate):
    failures = 0
    for x in range(3):
        try:
            candidate.call("f", x)
        except Exception:
            failures += 1
    return {"score": failures}

def swallowing(candidate):
    try:
        candidate.call("f", 1)
    except BaseException:
        pass
    return {"score": 1}

def hidden_shape(candidate):
    return {"score": np.mean(candidate.call("f", 1) - np.ones(3))}

def public_shape(candidate):
    with candidate.public():
        return hidden_shape(candidate)

def parses(candidate):
    with candidate.public():
        return {"score": int(candidate.run(["echo", "many"]).stdout)}

def rejects(candidate):
    raise Rejected("Too long.")

def raises(candidate):
    print("about to divide")
    return {"score": candidate.call("f", 1) / 0}

def exits(candidate):
    sys.exit(0)

def vanishes(candidate):
    os._exit(0)

def crashes(candidate):
    ctypes.string_at(0)

def passes_an_object(candidate):
    candidate.call("f", object())

def hangs(candidate):
    candidate.call("f", 1)
    time.sleep(600)

def hangs_deaf(candidate):
    signal.signal(signal.SIGALRM, signal.SIG_IGN)
    time.sleep(600)

def dawdles(candidate):
    while True:
        time.sleep(0.2)
        candidate.call("f", 1)
"""
lab = scenario_lab(SCENARIOS, limits={"memory_mb": 400})
hurried = scenario_lab(SCENARIOS, limits={"seconds": 2})


def doing(body):
    return as_program(f"{WIRE}import ctypes, os, time\ndef f(x):\n    {body}\n")


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("1 / 0", "raised ZeroDivisionError"),
        ("f(x)", "raised RecursionError"),
        ("sys.exit(0)", "raised SystemExit"),
        ("raise KeyboardInterrupt", "raised an exception"),
        ("os._exit(0)", "exited early"),
        ("ctypes.string_at(0)", "crashed with SIGSEGV"),
        ("held = b'x' * (800 << 20); time.sleep(30)", "out of memory (the limit is 400 MB)"),
        ("b'x' * (1 << 40)", "out of memory (the limit is 400 MB)"),
        ("print('x' * (20 << 20)); time.sleep(30)", "output limit"),
        ("return {1, 2}", "not plain data"),
        ("return bytes(129 << 20)", "too large"),
        ("wire.link.sendall(b'\\xff' * 64); time.sleep(30)", "too large or malformed"),
    ],
)
async def test_the_candidates_fault(lab, body, reason):
    failure = (await lab.evaluate(doing(body), "once")).failure
    assert failure.blame == "candidate"
    assert reason in failure.message
    assert (await lab.evaluate(lab.task.program, "once")).score == 1


@pytest.mark.parametrize(
    ("scenario", "body"),
    [
        ("once", "while True: pass"),
        ("often", "time.sleep(0.01); return 1"),
        ("forgiving", "time.sleep(600)"),
        ("swallowing", "time.sleep(600)"),
    ],
)
async def test_a_slow_candidate_runs_out_the_clock(hurried, scenario, body):
    failure = (await hurried.evaluate(doing(body), scenario)).failure
    assert failure.blame == "candidate"
    assert failure.message == "The program ran past the time limit of 2 seconds."


@pytest.mark.parametrize(
    ("scenario", "detail"),
    [("hangs", "time.sleep(600)"), ("dawdles", "in dawdles"), ("hangs_deaf", "time limit of 2")],
)
async def test_a_slow_evaluator_runs_out_the_clock(hurried, scenario, detail):
    failure = (await hurried.evaluate(hurried.task.program, scenario)).failure
    assert failure.blame == "evaluator"
    assert failure.message == "The evaluator ran past the time limit of 2 seconds."
    assert detail in failure.detail


@pytest.mark.parametrize(
    ("scenario", "details"),
    [
        ("raises", ['File "evaluate.py"', "ZeroDivisionError", "about to divide"]),
        ("exits", ["sys.exit(0)"]),
        ("vanishes", ["exited early with status 0"]),
        ("crashes", ["SIGSEGV"]),
        ("passes_an_object", ["object is not plain data"]),
    ],
)
async def test_the_evaluators_fault(lab, scenario, details):
    failure = (await lab.evaluate(lab.task.program, scenario)).failure
    assert failure.blame == "evaluator"
    assert [detail for detail in details if detail not in failure.detail] == []


async def test_a_wrong_shape_is_explained_as_far_as_is_safe(lab):
    program = doing("import numpy; return numpy.ones((7, 2))")
    hidden = (await lab.evaluate(program, "hidden_shape")).failure
    public = (await lab.evaluate(program, "public_shape")).failure
    assert hidden.blame == public.blame == "evaluator"
    assert "ValueError after `f` returned an array. Check" in hidden.message
    assert "`f` returned an array of float64 with shape (7, 2)" in public.message


async def test_so_is_a_commands_output(lab):
    message = (await lab.evaluate(lab.task.program, "parses")).failure.message
    assert "ValueError after the command returned a string, 'many\\n'" in message


async def test_rejected_fails_the_commit_in_the_authors_words(lab):
    failure = (await lab.evaluate(lab.task.program, "rejects")).failure
    assert (failure.blame, failure.message) == ("candidate", "Too long.")


async def test_an_evaluator_can_go_on_after_a_crash(lab):
    assert (await lab.evaluate(doing("x == 1 and os.abort()"), "forgiving")).score == 1


async def test_an_unknown_split_is_the_callers_fault(lab):
    with pytest.raises(SpecError, match="no split 'tset'"):
        await lab.evaluate(lab.task.program, "tset")
