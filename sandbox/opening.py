"""Opens the sandbox that a setup asks for."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from atoll.sandbox.interface import Sandbox, SandboxError, Setup
from atoll.sandbox.requirements import parse_requirements
from atoll.sandbox.supervised import SupervisedSandbox


@asynccontextmanager
async def open_sandbox(setup: Setup) -> AsyncIterator[Sandbox]:
    """Raises SandboxError if it cannot start. Leaving ends every job and removes every file."""
    parse_requirements(setup.requirements)
    sandbox = await (_start_any(setup) if setup.kind == "auto" else _start(setup.kind, setup))
    try:
        yield sandbox
    finally:
        await asyncio.shield(sandbox.close())


async def _start_any(setup: Setup) -> SupervisedSandbox:
    reasons = []
    for kind in ("docker", "native"):
        try:
            return await _start(kind, setup)
        except SandboxError as error:
            reasons.append(f"{kind}: {error}")
    raise SandboxError("\n".join(["No sandbox works on this machine.", *reasons]))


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
