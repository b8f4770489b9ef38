"""One evaluation by another tool's evaluator, with the program behind the proxy or beside it."""

import multiprocessing
import sys
import tempfile
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np

from atoll.tasks.runtime import Candidate
from atoll.tasks.runtime.text import paragraphs

from .guard import STUB, Breach, Records
from .plan import Plan
from .proxy import proxied
from .stage import Stage
from .tools import scoring
from .verdict import Verdict


class Unloadable(Exception):
    """The evaluator fails, whatever the program. The message is for the user."""


def new_records() -> Records:
    return Records(Path(tempfile.mkdtemp()))


def separate(plan: Plan, candidate: Candidate, records: Records, *, trial: bool = False) -> Verdict:
    """Where `records` then holds a breach, the verdict means nothing."""
    stage, verdict = Stage.enter(plan), Verdict.failure("")
    with proxied(stage, candidate, records, trial=trial) as proxy, suppress(Breach):
        verdict = _verdict(stage)
    if failure := proxy.failure:
        print(stage.for_agent(failure.detail), file=sys.stderr)
        verdict = replace(verdict, feedback=_with_failure(verdict.feedback, str(failure)))
    return replace(verdict, feedback=stage.for_agent(verdict.feedback))


def _with_failure(feedback: str, failure: str) -> str:
    """The evaluator may have passed on all of the program's failure, its first line, or nothing."""
    if failure in feedback:
        return feedback
    headline = failure.partition("\n")[0]
    if feedback.endswith(headline):
        return feedback.removesuffix(headline) + failure
    return paragraphs(feedback, failure)


def shared(plan: Plan, candidate: Candidate) -> Verdict:
    stage = Stage.enter(plan)
    stage.program.write_bytes(candidate.files[plan.program])
    verdict = _verdict(stage)
    return replace(verdict, feedback=stage.for_agent(verdict.feedback))


def _verdict(stage: Stage) -> Verdict:
    """As in the other tools, what an evaluator raises rejects the program."""
    try:
        score = scoring(stage)
    except (Exception, SystemExit) as error:  # noqa: BLE001 - its author must read it
        raise Unloadable(stage.story(error)) from None
    try:
        return score()
    except (Exception, SystemExit) as error:  # noqa: BLE001 - and here it is the verdict
        return _rejection(error, stage)


def _rejection(error: BaseException, stage: Stage) -> Verdict:
    frames = traceback.extract_tb(error.__traceback__)
    file = Path(frames[-1].filename)
    if (
        isinstance(error, ImportError)
        and file.is_relative_to(stage.folder)
        and file != stage.program
    ):
        raise Unloadable(stage.story(error)) from None
    print(stage.story(error), file=sys.stderr)
    # What a library says may quote hidden data, and only OpenEvolve shows that to a model.
    in_library = not any(map(file.is_relative_to, (stage.folder.parent, Path(__file__).parent)))
    is_withheld = in_library and stage.plan.tool != "OpenEvolve"
    text = "(its text is withheld)" if is_withheld else str(error).partition("\n")[0]
    # A stub's only line is no part of the program.
    own = [
        f for f in frames if f.filename == str(stage.program) and f.line != STUB.decode().strip()
    ]
    return Verdict.failure(f"{''.join(traceback.format_list(own))}{type(error).__name__}: {text}")


def in_a_fork(attempt: Callable[[], Verdict], seconds: float) -> Verdict:
    """Keep an attempt's imports, exits and hangs out of this process."""
    ours, theirs = multiprocessing.Pipe(duplex=False)
    fork = multiprocessing.get_context("fork").Process(target=_send, args=(attempt, theirs))
    with ours:
        with theirs:
            fork.start()
        try:
            if not ours.poll(seconds):
                return Verdict.failure(f"The program ran past the time limit of {seconds:.0f} s.")
            result: Verdict | Unloadable = ours.recv()
        except EOFError:
            return Verdict.failure("The program crashed, or ended the evaluator's process.")
        finally:
            fork.kill()
            fork.join()
    if isinstance(result, Unloadable):
        raise result
    return result


def _send(attempt: Callable[[], Verdict], pipe: Connection) -> None:
    np.random.seed()  # Or every fork would draw the same numbers.
    try:
        pipe.send(attempt())
    except Unloadable as error:
        pipe.send(error)
