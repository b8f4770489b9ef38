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

from atoll.tasks.runtime import Candidate
from atoll.tasks.runtime.text import paragraphs

from .guard import Breach, Records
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
        print(failure.detail, file=sys.stderr)
        verdict = replace(verdict, feedback=_with_failure(verdict.feedback, str(failure)))
    return replace(verdict, feedback=stage.for_agent(verdict.feedback))


def _with_failure(feedback: str, failure: str) -> str:
    """The evaluator may have passed on all of the program's failure, its first line, or nothing."""
    if failure in feedback:
        return feedback
    headline = failure.partition("\n")[0]
    return (
        feedback + failure.removeprefix(headline)
        if feedback.endswith(headline)
        else paragraphs(feedback, failure)
    )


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
        file = Path(traceback.extract_tb(error.__traceback__)[-1].filename)
        in_evaluator = file.is_relative_to(stage.folder) and file != stage.program
        if in_evaluator and isinstance(error, ImportError):
            raise Unloadable(stage.story(error)) from None
        print(stage.story(error), file=sys.stderr)
        # Only OpenEvolve shows a model what a library says, which may quote hidden data.
        is_told = stage.plan.tool == "OpenEvolve" or file.is_relative_to(stage.folder.parent)
        is_told = is_told or file.parent == Path(__file__).parent
        first_line = str(error).partition("\n")[0] if is_told else "the text is withheld"
        return Verdict.failure(f"{type(error).__name__}: {first_line}")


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
    try:
        pipe.send(attempt())
    except Unloadable as error:
        pipe.send(error)
