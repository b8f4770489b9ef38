"""Runs a search while showing its progress and handing its events to a callback."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable
from typing import Any, TypeAlias

from atoll.agentsys.cli.progress import Progress
from atoll.agentsys.cli.summary import print_summary
from atoll.agentsys.cli.terminal import console, styled
from atoll.agentsys.engine.run import Observer, Run
from atoll.agentsys.engine.together import together
from atoll.agentsys.journal.events import Entry
from atoll.agentsys.journal.summary import Summary

OnEvent: TypeAlias = Callable[[dict[str, Any]], object]


async def watched(
    search: Callable[[Observer], Awaitable[Summary]], on_event: OnEvent | None, quiet: bool
) -> Summary:
    """An error in the callback stops the search, resumably, and is raised."""
    # Through a queue, so that the user's code never runs inside one of the journal's transactions.
    news = asyncio.Queue[Entry | None]()
    screen = console(stderr=True)
    screen.quiet = quiet

    async def work() -> Summary:
        with Progress(screen) as progress:

            def observe(run: Run, entry: Entry) -> None:
                progress.observe(run, entry)
                news.put_nowait(entry)

            try:
                summary = await search(observe)
            except asyncio.CancelledError:
                if progress.run:
                    again = f"atoll.resume({str(progress.run.folder)!r})"
                    screen.print(styled(f"Stopped, and nothing is lost. To go on: {again}"))
                raise
        news.put_nowait(None)
        return summary

    async def deliver() -> Summary:
        while entry := await news.get():
            if on_event and inspect.isawaitable(result := on_event(entry.as_dict())):
                await result
        return {}

    summary, _ = await together([work(), deliver()])
    if not quiet:
        print_summary(summary, as_json=False)
    return summary
