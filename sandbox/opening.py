"""Opens the sandbox that a setup asks for."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from atoll.sandbox.interface import Sandbox, SandboxError, Setup
from atoll.sandbox.requirements import parse_requirements
from atoll.sandbox.supervised import SupervisedSandbox

if TYPE_CHECKING:
    from atoll.sandbox.cluster.coordinator import ClusterSandbox


@asynccontextmanager
async def open_sandbox(setup: Setup) -> AsyncIterator[Sandbox]:
    """Raises SandboxError if it cannot start. Leaving ends every job and removes every file."""
    parse_requirements(setup.requirements)
    sandbox = await (_start_here(setup) if setup.ray is None else _start_cluster(setup.ray, setup))
    try:
        yield sandbox
    finally:
        await asyncio.shield(sandbox.close())


async def _start_cluster(address: str, setup: Setup) -> "ClusterSandbox":
    from atoll.sandbox.cluster.coordinator import start_cluster

    return await start_cluster(address, setup)


async def _start_here(setup: Setup) -> SupervisedSandbox:
    if setup.kind != "auto":
        return await _start(setup.kind, setup)
    kinds, refusal = _fitting_kinds(setup)
    reasons = []
    for kind in kinds:
        try:
            return await _start(kind, setup)
        except SandboxError as error:
            reasons.append(f"{kind}: {error}")
    raise SandboxError("\n".join([refusal, *reasons]))


def _fitting_kinds(setup: Setup) -> tuple[list[str], str]:
    """Those that give the environment that was asked for, and what to say if none starts."""
    has_image = setup.image or setup.dockerfile
    if has_image and not (setup.fallback or setup.tools):
        return ["docker"], (
            "The image or Dockerfile in sandbox cannot be had. "
            "To use this machine's own programs instead, set sandbox.kind=native."
        )
    if setup.tools and not has_image:
        return ["native"], "sandbox.tools needs the native sandbox. Under Docker, use an image."
    return ["docker", "native"], "No sandbox works on this machine."


async def _start(kind: str, setup: Setup) -> SupervisedSandbox:
    if kind == "docker":
        from atoll.sandbox.containers import container_launcher

        launch = await container_launcher(setup)
    else:
        from atoll.sandbox.local import local_launcher

        launch = await local_launcher(kind, setup)
    sandbox = SupervisedSandbox(kind, setup, launch)
    await sandbox.start()
    return sandbox
