"""Concurrency that ends promptly, on an error or on a signal."""

import asyncio
import sys
from collections.abc import Callable, Coroutine, Iterable
from concurrent.futures import Future
from threading import Thread
from typing import Any, TypeVar

T = TypeVar("T")


def run_to_end(work: Coroutine[Any, Any, T]) -> T:
    """`asyncio.run`, on a loop that saves a sixth of the engine's time where it exists."""
    if sys.platform == "win32":
        return asyncio.run(work)
    import uvloop

    return uvloop.run(work)


async def together(work: Iterable[Coroutine[Any, Any, T]], most: int | None = None) -> list[T]:
    """Like `gather`, but the first error ends the rest before it is raised.

    No more is taken from `work` while `most` are under way.
    """
    tasks: list[asyncio.Task[T]] = []
    under_way: set[asyncio.Task[T]] = set()
    try:
        async with asyncio.TaskGroup() as group:
            for one in work:
                tasks.append(group.create_task(one))
                under_way.add(tasks[-1])
                if len(under_way) == most:
                    _, under_way = await asyncio.wait(under_way, return_when="FIRST_COMPLETED")
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return [task.result() for task in tasks]


def in_background(work: Callable[[], T]) -> asyncio.Future[T]:
    """Like `to_thread`, but a process that is stopping does not wait for it."""
    future = Future[T]()
    future.set_running_or_notify_cancel()

    def work_and_report() -> None:
        try:
            future.set_result(work())
        except Exception as error:  # noqa: BLE001 - raised again where it is awaited
            future.set_exception(error)

    Thread(target=work_and_report, daemon=True).start()
    return asyncio.wrap_future(future)
