"""Starts a supervisor in a Docker container. Of the host, only a task's data is mounted in it."""

import asyncio
import socket
import struct
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict
from typing import Any, TypeVar

import docker
from docker.errors import DockerException
from docker.models.containers import Container
from docker.types import DeviceRequest

from atoll.sandbox.connection import ERROR_BYTES, Link
from atoll.sandbox.images import DEFAULT_IMAGE, ensure_image, outside_network
from atoll.sandbox.interface import Mount, Plain, SandboxError, Setup
from atoll.sandbox.shipping import PYTHON_ARGUMENTS
from atoll.sandbox.supervised import Launch

LABEL = "atoll.sandbox"

_T = TypeVar("_T")
_MOUNT = "/sandbox"
_STREAM_HEADER = struct.Struct(">BxxxL")
_STDOUT = 1
_ABANDONED_SECONDS = 3600
# For the supervisor, to give each job a user id, and to measure, end and clean up after it.
_CAPABILITIES = ["SETUID", "SETGID", "CHOWN", "DAC_OVERRIDE", "FOWNER", "KILL", "SYS_PTRACE"]


async def container_launcher(setup: Setup) -> Launch:
    engine = await _off_the_loop(
        lambda: docker.from_env(),
        "No Docker engine answers. Start Docker, or set DOCKER_HOST.",
    )
    base = setup.image or DEFAULT_IMAGE
    mounts = [asdict(mount) | {"path": _target(mount)} for mount in setup.mounts]
    options = await _off_the_loop(
        lambda: _options(engine, ensure_image(engine, setup), setup),
        f"Docker could not prepare the image {base}. Pull it, or name another in sandbox.image.",
    )

    async def launch() -> Link:
        loop = asyncio.get_running_loop()
        starting = asyncio.ensure_future(
            _off_the_loop(
                lambda: _ContainerLink(engine, options, mounts, loop),
                _why_not_started(setup),
            )
        )
        try:
            return await asyncio.shield(starting)
        except asyncio.CancelledError:
            with suppress(SandboxError):
                await (await starting).close()
            raise

    return launch


def _why_not_started(setup: Setup) -> str:
    sentences = ["Docker could not start the sandbox's container."]
    if setup.gpu:
        sentences.append("sandbox.gpu needs the NVIDIA Container Toolkit on the engine's machine.")
    if setup.mounts:
        sentences.append("The task's data must be at the same path on the engine's machine.")
    return " ".join(sentences)


async def _off_the_loop(call: Callable[[], _T], failure: str) -> _T:
    """On a daemon thread, so that Ctrl-C need not wait for a build."""
    outcome: Future[_T] = Future()

    def work() -> None:
        outcome.set_running_or_notify_cancel()
        try:
            outcome.set_result(call())
        except (DockerException, OSError) as error:
            outcome.set_exception(SandboxError(f"{failure}\n{error}"))
        except Exception as error:  # noqa: BLE001 - raised again on the loop
            outcome.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return await asyncio.wrap_future(outcome)


def _options(engine: docker.DockerClient, image: str, setup: Setup) -> dict[str, Any]:
    memory = engine.info()["MemTotal"]
    return {
        "image": image,
        "entrypoint": ["python3", *PYTHON_ARGUMENTS],
        "working_dir": "/",
        "labels": [LABEL],
        "healthcheck": {"test": ["NONE"]},
        # Its input ends with the host's connection, and then it exits and is removed.
        "stdin_open": True,
        "auto_remove": True,
        "log_config": {"type": "none"},
        "network_mode": outside_network(engine) if setup.network else "none",
        "ipc_mode": "none",
        "read_only": True,
        "tmpfs": {_MOUNT: f"exec,nosuid,nodev,noatime,mode=755,size={memory // 2}"},
        "mounts": [_bind(mount) for mount in setup.mounts],
        "device_requests": [DeviceRequest(count=-1, capabilities=[["gpu"]])] if setup.gpu else [],
        "cap_drop": ["ALL"],
        "cap_add": _CAPABILITIES,
        "security_opt": ["no-new-privileges"],
        "pids_limit": 16384,
        "mem_limit": memory * 9 // 10,
        "memswap_limit": memory * 9 // 10,
    }


def _bind(mount: Mount) -> dict[str, Any]:
    """Unlike a volume, it fails where the engine's machine lacks the path."""
    return {
        "Type": "bind",
        "Source": mount.path,
        "Target": _target(mount),
        "ReadOnly": True,
        "BindOptions": {"NonRecursive": True},  # A mount within it would stay writable.
    }


def _target(mount: Mount) -> str:
    return f"{_MOUNT}/{'public' if mount.public else 'hidden'}/{mount.name}"


def _remove_abandoned(engine: docker.DockerClient) -> None:
    """A host that is killed between creating a container and starting it leaves it behind."""
    for found in engine.api.containers(all=True, filters={"label": LABEL, "status": "created"}):
        if found["Created"] < time.time() - _ABANDONED_SECONDS:
            with suppress(DockerException):
                engine.api.remove_container(found["Id"], v=True)


class _ContainerLink:
    """Threads do the reading and writing, since the engine's socket may be TLS, SSH or a pipe."""

    def __init__(
        self,
        engine: docker.DockerClient,
        options: dict[str, Any],
        mounts: list[dict[str, Any]],
        loop: asyncio.AbstractEventLoop,
    ) -> None:
        self.place: dict[str, Plain] = {
            "kind": "docker",
            "root": f"{_MOUNT}/run",
            "hidden": [],
            "packages": None,
            "tools": [],
            "mounts": mounts,
        }
        self.output = asyncio.StreamReader(loop=loop)
        self._engine = engine
        self._loop = loop
        self._errors = b""
        self._writer = ThreadPoolExecutor(1)
        _remove_abandoned(engine)
        self._container: Container = engine.containers.create(**options)
        try:
            streams = {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1}
            self._attachment: Any = self._container.attach_socket(params=streams)
            self._socket: Any = getattr(self._attachment, "_sock", self._attachment)
            self._socket.settimeout(None)
            self._container.start()
        except (DockerException, OSError):
            self._remove()
            raise
        threading.Thread(target=self._read, daemon=True).start()

    def write(self, data: bytes) -> None:
        self._writer.submit(self._socket.sendall, data)

    async def drain(self) -> None:
        with suppress(RuntimeError):  # It is closed.
            await self._loop.run_in_executor(self._writer, lambda: None)

    async def close(self) -> str:
        await asyncio.to_thread(self._hang_up)
        return self._errors.decode(errors="replace")

    def _hang_up(self) -> None:
        self._remove()
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._writer.shutdown()
        if (response := getattr(self._attachment, "_response", None)) is not None:
            response.close()
        self._attachment.close()
        self._socket.close()
        self._engine.close()  # It reconnects if it is needed again.

    def _remove(self) -> None:
        try:
            self._container.remove(force=True, v=True)
        except (DockerException, OSError):
            with suppress(DockerException, OSError):  # The engine is removing it, or has.
                self._container.wait(condition="removed", timeout=10)

    def _read(self) -> None:
        with suppress(RuntimeError):  # The loop is closed.
            with suppress(EOFError, OSError):
                while True:
                    stream, size = _STREAM_HEADER.unpack(self._read_exactly(_STREAM_HEADER.size))
                    data = self._read_exactly(size)
                    if stream == _STDOUT:
                        self._loop.call_soon_threadsafe(self.output.feed_data, data)
                    else:
                        self._errors = (self._errors + data)[-ERROR_BYTES:]
            self._loop.call_soon_threadsafe(self.output.feed_eof)

    def _read_exactly(self, size: int) -> bytes:
        data = b""
        while len(data) < size:
            if not (chunk := self._socket.recv(size - len(data))):
                raise EOFError
            data += chunk
        return data
