"""The commands that run programs. Keyword arguments beyond those named are keys of the spec."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from atoll.agentsys.api.arguments import Place, path_of, plain, task_from, written_out
from atoll.agentsys.api.blocking import blocking
from atoll.agentsys.api.stored import Run
from atoll.agentsys.api.watching import OnEvent, watched
from atoll.agentsys.audit import replaying, verifying
from atoll.agentsys.audit.replaying import Replay
from atoll.agentsys.audit.verifying import Verification
from atoll.agentsys.authoring import checking
from atoll.agentsys.authoring.checkup import Checkup
from atoll.agentsys.cli.checking import print_findings
from atoll.agentsys.engine import launch, single
from atoll.agentsys.engine.halt import DONE
from atoll.agentsys.journal.folder import RUNS
from atoll.agentsys.journal.summary import Summary
from atoll.tasks.results import Evaluation


class RunFailed(Exception):
    """A search stopped on a fault. Nothing is lost: `atoll.resume(error.run)` goes on."""

    def __init__(self, run: Run) -> None:
        reason, detail = run.summary["stop_reason"], run.summary["stop_detail"]
        super().__init__(f"{run.folder} stopped: {reason}. {detail}".strip())
        self.run = run


async def run_async(
    task: Place | None = None,
    *,
    preset: Place | None = None,
    out: Place | None = None,
    trust: bool = False,
    on_event: OnEvent | None = None,
    quiet: bool = False,
    **settings: Any,
) -> Run:
    """Search for a better program. Interrupted or cancelled, it stops resumably.

    `task` is a bundled task's name, a folder or a YAML file. Without one, the settings are the
    whole spec, in which `program` and `evaluator` may be functions, source texts or paths.
    `on_event` gets each event as `Run.log` gives it, and may be a coroutine function.
    """
    with task_from(task, settings, preset, trust) as loaded:
        folder = None if out is None else path_of(out)
        search = partial(launch.start, loaded, folder, runs=RUNS.absolute())
        return _finished(await watched(search, on_event, quiet))


async def resume_async(
    run: Place,
    *,
    rescore: bool = False,
    trust: bool = False,
    on_event: OnEvent | None = None,
    quiet: bool = False,
    **settings: Any,
) -> Run:
    """Go on with a run, with another budget, model or sandbox if you like."""
    search = partial(launch.resume, path_of(run), plain(settings), rescore=rescore, trust=trust)
    return _finished(await watched(search, on_event, quiet))


async def eval_async(
    task: Place | None = None,
    program: Place | Callable[..., object] | None = None,
    *,
    split: str = "search",
    out: Place | None = None,
    trust: bool = False,
    **settings: Any,
) -> Evaluation:
    """Score a program, by default the task's own, in the sandbox. A failure is a result."""
    if task is None:
        settings, program = settings | {"program": program}, None
    with task_from(task, settings, None, trust) as loaded, tempfile.TemporaryDirectory() as name:
        path = written_out(program, "program", Path(name))
        if path is None and program is not None and not callable(program):
            path = path_of(program)
        scored = await single.evaluate(loaded, path, split, None if out is None else path_of(out))
    return scored.evaluation


async def check_async(
    task: Place | None = None, *, trust: bool = False, quiet: bool = False, **settings: Any
) -> Checkup:
    """Find out what a task's author needs to know, spending nothing."""
    with task_from(task, settings, None, trust) as loaded:
        checkup = await checking.check(loaded)
    if not quiet:
        print_findings(checkup)
    return checkup


async def verify_async(run: Place, *, trust: bool = False, **settings: Any) -> Verification:
    """Evaluate the winner again in a fresh sandbox, and compare."""
    return await verifying.verify(path_of(run), plain(settings), trust=trust)


async def replay_async(run: Place, *, trust: bool = False, **settings: Any) -> Replay:
    """Run the recorded replies again, with no key, as far as the first divergence."""
    return await replaying.replay(path_of(run), plain(settings), trust=trust)


def _finished(summary: Summary) -> Run:
    run = Run(summary["run"])
    # A full disk keeps the reason out of the journal.
    run.summary |= {key: summary[key] for key in ("stop_reason", "stop_detail")}
    if summary["stop_reason"] not in DONE:
        raise RunFailed(run)
    return run


run = blocking(run_async)
resume = blocking(resume_async)
eval = blocking(eval_async)
check = blocking(check_async)
verify = blocking(verify_async)
replay = blocking(replay_async)
