"""Starts a supervisor on this machine, for the kinds `native` and `none`."""

import asyncio
import os
import secrets
import shutil
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from atoll.sandbox.connection import ERROR_BYTES, Link
from atoll.sandbox.interface import Plain, SandboxError, Setup
from atoll.sandbox.packages import extra_packages
from atoll.sandbox.scratch import scratch_folder
from atoll.sandbox.shipping import PYTHON_ARGUMENTS
from atoll.sandbox.supervised import Launch

_GRACE_SECONDS = 5
_SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")


async def local_launcher(kind: str, setup: Setup) -> Launch:
    if sys.platform != "linux":
        raise SandboxError(f"sandbox.kind={kind} needs Linux. Install and start Docker.")
    python = _find_python(setup.python)
    packages = await extra_packages(python, setup.requirements)
    own_package = Path(__file__).resolve().parents[1]
    hidden_data = [Path(mount.path) for mount in setup.mounts if not mount.public]
    tools = [_find_tool(folder) for folder in setup.tools]
    programs = [os.path.dirname(python), *(f"{folder}/bin" for folder in tools), *_SYSTEM_PATH]
    if setup.gpu:
        programs.append("/usr/local/cuda/bin")
    place = {
        "kind": kind,
        "hidden": [str(folder.resolve()) for folder in (*setup.hidden, *hidden_data, own_package)],
        "tools": tools,
        "mounts": [asdict(mount) for mount in setup.mounts],
        "packages": packages and str(packages.resolve()),
    }

    async def launch() -> Link:
        root = scratch_folder() / f"atoll-{secrets.token_hex(8)}"
        pipe = asyncio.subprocess.PIPE
        try:
            process = await asyncio.create_subprocess_exec(
                python,
                *PYTHON_ARGUMENTS,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                cwd="/",
                env={"PATH": ":".join(programs)},
                start_new_session=True,  # Ctrl-C must not stop it before it has cleaned up.
            )
        except OSError as error:
            raise SandboxError(f"Could not start {python}: {error}") from None
        return _ProcessLink(process, {**place, "root": str(root)})

    return launch


def _find_python(name: str | None) -> str:
    if name is None:
        return sys.executable
    if (found := shutil.which(os.path.expanduser(name))) is None:
        raise SandboxError(f"sandbox.python: there is no program {name!r}.")
    return os.path.abspath(found)


def _find_tool(name: str) -> str:
    folder = os.path.realpath(os.path.expanduser(name))
    if folder == "/" or not os.path.isdir(f"{folder}/bin"):
        raise SandboxError(
            f"sandbox.tools: {name!r} is not a toolchain's folder. Name one that holds a bin."
        )
    return folder


class _ProcessLink:
    def __init__(self, process: asyncio.subprocess.Process, place: Mapping[str, Plain]) -> None:
        assert process.stdin and process.stdout and process.stderr
        self.place = place
        self.output = process.stdout
        self._process = process
        self._input = process.stdin
        self._errors = asyncio.create_task(_tail(process.stderr))

    def write(self, data: bytes) -> None:
        if not self._input.is_closing():
            self._input.write(data)

    async def drain(self) -> None:
        with suppress(ConnectionError):
            await self._input.drain()

    async def close(self) -> str:
        if not self._input.is_closing():
            self._input.transport.abort()
        await asyncio.wait([self._errors], timeout=_GRACE_SECONDS)
        if not self._errors.done():
            with suppress(ProcessLookupError):
                self._process.terminate()
        await self._process.wait()
        shutil.rmtree(self.place["root"], ignore_errors=True)  # In case it could not even start.
        return (await self._errors).decode(errors="replace")


async def _tail(stream: asyncio.StreamReader) -> bytes:
    tail = b""
    while chunk := await stream.read(1 << 16):
        tail = (tail + chunk)[-ERROR_BYTES:]
    return tail
