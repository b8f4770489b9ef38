"""The coordinator's end of the driver's process."""

import asyncio
import os
import pickle
import signal
import sys
import tempfile
from contextlib import suppress
from importlib.util import find_spec
from typing import IO, Self

from atoll.sandbox import frames
from atoll.sandbox.interface import Plain, SandboxError

_SETTINGS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Under `uv run`, Ray would upload the current folder to every node.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
}
_ERROR_BYTES = 1000


def order(*message: Plain) -> bytes:
    """A message for a node."""
    return frames.frame(pickle.dumps(message))


class Bridge:
    def __init__(self, process: asyncio.subprocess.Process, errors: IO[bytes]) -> None:
        assert process.stdin and process.stdout
        self._process = process
        self._input = process.stdin
        self._output = process.stdout
        self._errors = errors

    @classmethod
    async def start(cls, address: str) -> Self:
        if find_spec("ray") is None:
            raise SandboxError(
                "sandbox.ray needs Ray. In Atoll's source folder, run `pip install '.[ray]'`, "
                "or `uv sync --extra ray`."
            )
        errors = tempfile.TemporaryFile()  # noqa: SIM115 - until `close`
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "atoll.sandbox.cluster.driver", address),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=errors,
            cwd="/",
            env=os.environ | _SETTINGS,
            start_new_session=True,  # After Ctrl-C it still has to tell the nodes.
        )
        return cls(process, errors)

    def send(self, *message: Plain) -> None:
        if not self._input.is_closing():
            self._input.write(frames.pack(*message))

    async def receive(self) -> Plain:
        """Raises EOFError once the driver has ended."""
        return await frames.receive(self._output.readexactly)

    def end(self) -> None:
        """Ray then ends what the driver started on the nodes."""
        self._input.close()
        if self._process.returncode is None:
            with suppress(ProcessLookupError):  # `Process.kill` would race with asyncio to reap it.
                os.kill(self._process.pid, signal.SIGKILL)

    async def close(self) -> str:
        """Returns the end of what the driver printed."""
        self.end()
        await self._process.communicate()
        with self._errors:
            self._errors.seek(0)
            return self._errors.read()[-_ERROR_BYTES:].decode(errors="replace").strip()
