"""The synchronous form of an asynchronous function."""

import asyncio
import functools
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, ParamSpec, TypeVar

from atoll.agentsys.engine.halt import StartFailed
from atoll.agentsys.engine.together import run_to_end
from atoll.sandbox.interface import SandboxError
from atoll.tasks.spec import SpecError

P = ParamSpec("P")
T = TypeVar("T")


def blocking(function: Callable[P, Coroutine[Any, Any, T]]) -> Callable[P, T]:
    @functools.wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        work = function(*args, **kwargs)
        try:
            return _in_a_thread(work) if _loop_is_running() else run_to_end(work)
        except (SpecError, SandboxError, StartFailed) as error:
            # The message says it all, and a notebook would put a hundred lines above it.
            raise error.with_traceback(None) from None

    call.__name__ = call.__qualname__ = function.__name__.removesuffix("_async")
    return call


def _loop_is_running() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


def _in_a_thread(work: Coroutine[Any, Any, T]) -> T:
    """A notebook's own loop occupies its thread. An interrupt cancels the work, and waits."""
    started = Future[asyncio.Task[T]]()

    async def announced() -> T:
        started.set_result(task := asyncio.create_task(work))
        return await task

    with ThreadPoolExecutor(1) as pool:
        outcome = pool.submit(run_to_end, announced())
        try:
            return outcome.result()
        except KeyboardInterrupt:
            if not outcome.done():
                task = started.result()
                task.get_loop().call_soon_threadsafe(task.cancel)
            raise
