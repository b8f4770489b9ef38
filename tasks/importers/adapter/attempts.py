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
    """The evaluator fails before it comes to the program. The message is for the user."""


def new_records() -> Records:
    return Records(Path(tempfile.mkdtemp()))


def separate(plan: Plan, candidate: Candidate, records: Records, *, trial: bool = False) -> Verdict:
    """Where `records` then holds a breach, the verdict means nothing."""
    stage, verdict = Stage.enter(plan), Verdict.failure("")
    with proxied(stage, candidate, records, trial=trial) as proxy, suppress(Breach):
        verdict = _verdict(stage)
    if proxy.failure and str(proxy.failure) not in verdict.feedback:
        verdict = replace(verdict, feedback=paragraphs(verdict.feedback, str(proxy.failure)))
    if proxy.failure:
        print(proxy.failure.detail, file=sys.stderr)
    return replace(verdict, feedback=stage.for_agent(verdict.feedback))


def shared(plan: Plan, candidate: Candidate) -> Verdict:
    stage = Stage.enter(plan)
    stage.program.write_bytes(candidate.files[plan.program])
    verdict = _verdict(stage)
    return replace(verdict, feedback=stage.for_agent(verdict.feedback))


def _verdict(stage: Stage) -> Verdict:
    """As in the other tools, what an evaluator raises rejects the program."""
    try:
        return scoring(stage)()
    except (Exception, SystemExit) as error:  # noqa: BLE001
        story = stage.for_user(traceback.format_exc())
        if _while_loading(error, stage):
            raise Unloadable(story) from None
        print(story, file=sys.stderr)
        first_line = str(error).partition("\n")[0]
        return Verdict.failure(f"{type(error).__name__}: {first_line}")


def _while_loading(error: BaseException, stage: Stage) -> bool:
    """Whether the evaluator's top level, and no function of its own, led to an import's failure."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if frame.filename.startswith(str(stage.folder.parent))]
    at_top = all(frame.name == "<module>" and frame.filename != str(stage.program) for frame in own)
    by_program = any(frame.filename.endswith(("/remote.py", "/shinka_eval.py")) for frame in frames)
    return at_top and not by_program and (bool(own) or isinstance(error, SyntaxError))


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
