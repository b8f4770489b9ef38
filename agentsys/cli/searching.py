"""`atoll run` and `atoll resume`."""

import asyncio
import signal
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

import typer

from atoll.agentsys.cli.errors import FAILED, INTERRUPTED
from atoll.agentsys.cli.loading import ask_consent
from atoll.agentsys.cli.progress import Progress
from atoll.agentsys.cli.summary import print_summary
from atoll.agentsys.cli.terminal import console
from atoll.agentsys.engine import launch
from atoll.agentsys.engine.halt import DONE
from atoll.agentsys.engine.run import Observer
from atoll.agentsys.engine.together import run_to_end
from atoll.agentsys.journal.summary import Summary, read_summary
from atoll.tasks.consent import ConsentNeeded
from atoll.tasks.task import Task

T = TypeVar("T")


def run(task: Task, out: Path | None, *, as_json: bool) -> None:
    _watch(partial(launch.start, task, out), as_json)


def resume(
    folder: Path, overrides: Sequence[str], *, rescore: bool, trust: bool, as_json: bool
) -> None:
    search = partial(launch.resume, folder, overrides, rescore=rescore)
    try:
        _watch(partial(search, trust=trust), as_json)
    except ConsentNeeded as needed:
        # Asked out here, where neither the live display nor its hold on Ctrl-C is in the way.
        agreed = needed.lines
        if not ask_consent(needed.file, agreed):
            raise
        _watch(partial(search, trust=lambda _, lines: lines == agreed), as_json)


def _watch(search: Callable[[Observer], Awaitable[Summary]], as_json: bool) -> None:
    with Progress(console(stderr=as_json)) as progress:
        summary = run_to_end(until_signalled(partial(search, progress.observe)))
    if summary is None:
        if progress.run:
            with suppress(OSError):  # the terminal may be gone
                print_summary(read_summary(progress.run.folder), as_json=as_json)
        raise typer.Exit(INTERRUPTED)
    print_summary(summary, as_json=as_json)
    if summary["stop_reason"] not in DONE:
        raise typer.Exit(FAILED)


async def until_signalled(work: Callable[[], Awaitable[T]]) -> T | None:
    """Return None if Ctrl-C, SIGTERM or a closed terminal cancels the work."""
    loop, task = asyncio.get_running_loop(), asyncio.ensure_future(work())

    def cancel_once(*_: object) -> None:
        # A second signal must not cut short the tidying up after the first.
        loop.call_soon_threadsafe(lambda: task.cancelling() or task.cancel())

    stopping = [signal.SIGINT, signal.SIGTERM]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup
        stopping.append(signal.SIGHUP)
    handlers = {number: signal.signal(number, cancel_once) for number in stopping}
    try:
        return await task
    except asyncio.CancelledError:
        return None
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
