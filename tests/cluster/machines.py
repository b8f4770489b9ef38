"""A real Ray cluster on this machine, cut off from every other.

Ray probes a public address when it starts, so it only ever runs inside `private_network`.
"""

import ctypes
import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from unittest.mock import patch

import psutil

from tests.support.runs import wait_for

_NETWORK = 0x40000000  # CLONE_NEWNET
_PREFIX = "10.77.0"
_INHERITED = ("PATH", "PYTHONPATH", "DOCKER_HOST", "RAY_AUTH_TOKEN_PATH")
_SETTINGS = {"PYTHONUNBUFFERED": "1", "RAY_USAGE_STATS_ENABLED": "0"}
_IMPATIENT = {"health_check_period_ms": 300, "gcs_rpc_server_reconnect_timeout_s": 8}
"""So that a dead node or head is missed sooner."""
_libc = ctypes.CDLL(None, use_errno=True)


class NoNamespace(Exception):
    pass


@contextmanager
def private_network():
    """Move this thread, and all that it starts, to a network that has only loopback."""
    if sys.platform != "linux" or not all(map(shutil.which, ["ip", "unshare"])):
        raise NoNamespace("a cluster's tests need Linux, with ip and unshare")
    with open("/proc/thread-self/ns/net") as outside:
        if _libc.unshare(_NETWORK) != 0:
            raise NoNamespace(f"cannot make a network namespace: {os.strerror(ctypes.get_errno())}")
        try:
            subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
            subprocess.run(["ip", "address", "add", f"{_PREFIX}.1/24", "dev", "lo"], check=True)
            yield
        finally:
            assert _libc.setns(outside.fileno(), _NETWORK) == 0


def _is_cut_off():
    """Whether this thread is in a `private_network`, which alone has that address and no route."""
    addresses, routes = (
        subprocess.check_output(["ip", "-brief", *what], text=True)
        for what in (["address", "show", "dev", "lo"], ["route"])
    )
    return f"{_PREFIX}.1/24" in addresses and not routes


class Machine:
    """A Ray node with processes of its own, named by its address. Folders in `own` start empty."""

    def __init__(self, address, options, log, own=(), env=None):
        self.address = address
        self._log = log
        script = [f"hostname {address}", *(f"mount -t tmpfs own {folder}" for folder in own)]
        self._command = [
            *("unshare", "--pid", "--fork", "--kill-child", "--mount-proc", "--uts"),
            *("sh", "-c", " && ".join([*script, '"$@"']), "sh"),
            *(sys.executable, "-m", "ray.scripts.scripts", "start", "--block"),
            *(f"--node-ip-address={address}", "--object-store-memory=100000000", *options),
        ]
        inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        self._env = inherited | _SETTINGS | (env or {})
        self._process = None

    def boot(self):
        """Ray gives its own parts 15 s to start, which on a busy machine takes several tries."""
        assert _is_cut_off()
        for _ in range(4):
            with open(self._log, "w") as output:
                streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
                self._process = subprocess.Popen(self._command, cwd="/", env=self._env, **streams)
            wait_for(lambda: self._is_up() or self._process.poll() is not None, 240)
            if self._is_up():
                return self
        raise AssertionError(self._log.read_text())

    def _is_up(self):
        return "Ray runtime started" in self._log.read_text()

    def processes(self, word=""):
        found = []
        for process in psutil.Process(self._process.pid).children(recursive=True):
            try:
                found += [process] * (word in " ".join(process.cmdline()))
            except psutil.NoSuchProcess:
                continue
        return found

    def kill(self):
        """As a power cut would."""
        if self._process:
            self._process.kill()
            self._process.wait()


class Cluster:
    """The head runs no jobs, and shares the coordinator's disk. No worker sees `hidden`."""

    def __init__(self, folder, hidden):
        self.address = f"{_PREFIX}.1:6379"
        self.rays_folder = folder / "ray"
        self.token = folder / "token"
        self._folder = folder
        self._own = [self.rays_folder, folder / "tmp", *hidden]
        self._numbers = count(2)
        for own in self._own:
            own.mkdir(exist_ok=True)
        options = [
            *("--head", "--num-cpus=0", "--include-dashboard=false"),
            *(f"--temp-dir={self.rays_folder}", f"--system-config={json.dumps(_IMPATIENT)}"),
        ]
        self.head = Machine(f"{_PREFIX}.1", options, folder / "head.log")
        self.machines = [self.head]

    def add(self, cores=1, env=None):
        """Start a worker, and wait until it has joined."""
        number = next(self._numbers)
        ports = 10_000 + 200 * number
        options = [
            *(f"--address={self.address}", f"--num-cpus={cores}"),
            *(f"--min-worker-port={ports}", f"--max-worker-port={ports + 199}"),
        ]
        env = {"TMPDIR": str(self._folder / "tmp"), **(env or {})}
        log = self._folder / f"{number}.log"
        self.machines.append(Machine(f"{_PREFIX}.{number}", options, log, self._own, env))
        return self.machines[-1].boot()


@contextmanager
def ray_cluster(hidden=()):
    """With no workers yet."""
    # pytest's folders are too long for the path of a socket.
    with private_network(), tempfile.TemporaryDirectory(prefix="ray") as folder:
        token = Path(folder, "token")
        token.write_text(secrets.token_hex(32))
        with patch.dict(os.environ, RAY_AUTH_TOKEN_PATH=str(token)):
            cluster = Cluster(Path(folder), hidden)
            try:
                cluster.head.boot()
                yield cluster
            finally:
                for machine in cluster.machines:
                    machine.kill()
