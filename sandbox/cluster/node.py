"""The program on each node: opens a real sandbox there, and runs the coordinator's jobs in it.

Any error ends it. The coordinator then runs its jobs elsewhere.
"""

import asyncio
import itertools
import os
import pickle
import stat
import sys
from collections.abc import Mapping
from dataclasses import astuple, replace
from functools import partial
from pathlib import Path

from atoll.sandbox import frames, wire
from atoll.sandbox.cluster.programs import edition, standard_streams
from atoll.sandbox.interface import Files, Job, Mount, Plain, Sandbox, SandboxError, Setup
from atoll.sandbox.opening import open_sandbox

_PULSE_SECONDS = 10


def main() -> None:
    wanted, rays_folder = sys.argv[1:]
    if edition() != wanted:
        sys.exit(
            f"The Atoll in {Path(__file__).parents[2]} differs from the coordinator's. "
            "Install the same one on both."
        )
    try:
        asyncio.run(_serve(Path(rays_folder)))
    except* SandboxError as faults:
        print(faults.exceptions[0], file=sys.stderr)
    except* EOFError:
        pass


async def _serve(rays_folder: Path) -> None:
    orders, coordinator = await standard_streams()
    pulse = asyncio.create_task(_keep_pulsing(coordinator))
    _, setup, variables = await _receive(orders)
    setup = await asyncio.to_thread(_for_this_node, setup, rays_folder)
    _adopt(variables)
    async with open_sandbox(setup) as sandbox, asyncio.TaskGroup() as jobs:
        coordinator.write(frames.pack("opened", sandbox.kind))
        worker = _Worker(sandbox, jobs, coordinator)
        while not pulse.done():
            await worker.obey(await _receive(orders))


async def _receive(orders: asyncio.StreamReader) -> Plain:
    """Orders are pickles, as all of Ray's are. What goes back is plain data."""
    (size,) = frames.LENGTH.unpack(await orders.readexactly(frames.LENGTH.size))
    return pickle.loads(await orders.readexactly(size))


async def _keep_pulsing(coordinator: asyncio.WriteTransport) -> None:
    while True:
        await asyncio.sleep(_PULSE_SECONDS)
        coordinator.write(frames.pack("pulse"))


def _for_this_node(setup: Setup, rays_folder: Path) -> Setup:
    token = os.environ.get("RAY_AUTH_TOKEN_PATH", Path.home() / ".ray")
    hidden = [*setup.hidden, rays_folder, Path(token)]
    return replace(setup, hidden=hidden, mounts=list(map(_own_copy, setup.mounts)))


def _own_copy(mount: Mount) -> Mount:
    top = os.path.realpath(mount.path)
    below = (os.path.join(folder, name) for folder, _, names in os.walk(top) for name in names)
    found = map(os.lstat, [top] if os.path.isfile(top) else below)
    sizes = [status.st_size for status in found if stat.S_ISREG(status.st_mode)]
    if (len(sizes), sum(sizes)) != (mount.files, mount.size):
        raise SandboxError(
            f"data.{mount.name}: it has {len(sizes):,} files of {sum(sizes):,} bytes at "
            f"{mount.path}, and the coordinator {mount.files:,} of {mount.size:,}. "
            "Large data is not shipped: copy or mount it at that path on every node."
        )
    return replace(mount, path=top)


def _adopt(variables: Mapping[str, str | None]) -> None:
    """Jobs get the user's values of `Setup.env`, and never the node's own."""
    for name, value in variables.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


class _Worker:
    def __init__(
        self, sandbox: Sandbox, jobs: asyncio.TaskGroup, coordinator: asyncio.WriteTransport
    ) -> None:
        self._sandbox = sandbox
        self._group = jobs
        self._coordinator = coordinator
        self._contents: list[bytes] = []
        self._jobs: dict[int, asyncio.Task[Plain]] = {}
        self._tickets = itertools.count()
        self._asking: dict[int, asyncio.Queue[Plain]] = {}

    async def obey(self, order: Plain) -> None:
        match order:
            case ("share", contents, public, private):
                self._contents += contents
                await self._sandbox.share(self._files(public), self._files(private))
            case ("run", number, job):
                self._jobs[number] = self._group.create_task(self._run(number, job))
                self._jobs[number].add_done_callback(partial(self._report, number))
            case ("kill", number) if number in self._jobs:
                self._jobs[number].cancel()
            case ("answer", ticket, reply) if ticket in self._asking:
                self._asking[ticket].put_nowait(reply)
            case ("close",):
                raise EOFError

    def _files(self, numbers: Mapping[str, int]) -> Files:
        return {path: self._contents[number] for path, number in numbers.items()}

    async def _run(self, number: int, job: Job) -> Plain:
        result = await self._sandbox.run(job, partial(self._ask, number))
        return astuple(result.ending), wire.encode(result.value, wire.RELAYED_BYTES), result.files

    async def _ask(self, number: int, question: Plain) -> Plain:
        ticket = next(self._tickets)
        self._asking[ticket] = asyncio.Queue()
        relayed = wire.encode(question, wire.RELAYED_BYTES)
        self._coordinator.write(frames.pack("job", number, ("asks", ticket, relayed)))
        try:
            return await self._asking[ticket].get()
        finally:
            del self._asking[ticket]

    def _report(self, number: int, job: asyncio.Task[Plain]) -> None:
        del self._jobs[number]
        if job.cancelled():
            self._coordinator.write(frames.pack("job", number, ("killed",)))
        elif job.exception() is None:
            self._coordinator.write(frames.pack("job", number, ("ended", *job.result())))
