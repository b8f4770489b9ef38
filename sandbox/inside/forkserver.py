"""A warm process that forks one child for each job. It never sees a job's data."""

import gc
import importlib
import os
import select
import signal
import site
import socket
import sys
import tempfile
import traceback
from typing import NoReturn

from atoll.sandbox import wire
from atoll.sandbox.inside import linux
from atoll.sandbox.inside.cell import run_job
from atoll.sandbox.inside.confinement import ConfineJob, confine_server
from atoll.sandbox.inside.parallel import adapt_multiprocessing
from atoll.sandbox.inside.settings import Settings

MESSAGE_BYTES = 1 << 17


def main() -> None:
    supervisor = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    settings, compartment, variables = wire.decode(supervisor.recv(MESSAGE_BYTES))
    try:
        confine_job, listener = confine_server(settings, compartment)
    except linux.Unsupported as refusal:
        supervisor.send(wire.encode(("refused", str(refusal))))
        return
    listeners = [] if listener is None else [listener]
    socket.send_fds(supervisor, [wire.encode(("confined",))], listeners)
    for descriptor in listeners:
        os.close(descriptor)
    os.environ.update(variables)
    _warm_up(settings, compartment)
    supervisor.send(wire.encode(("warm",)))
    _serve(supervisor, confine_job)


def _warm_up(settings: Settings, compartment: str) -> None:
    """The first moment at which installed code runs."""
    if settings["packages"]:
        site.addsitedir(settings["packages"])
    site.main()
    # A package may start CUDA as it is imported, and a fork of that process cannot use the GPU.
    modules = [] if settings["gpu"] else settings["preload"].get(compartment, [])
    # Some packages, such as Matplotlib, must write a cache before they can be imported.
    with tempfile.TemporaryDirectory(dir=f"{settings['root']}/jobs") as os.environ["HOME"]:
        for module in ("numpy.random", *modules):
            _preload(module)
    adapt_multiprocessing()  # Only now, or a lock made at import would be shared by all jobs.


def _preload(module: str) -> None:
    if module not in sys.modules:
        before = set(sys.modules)
        try:
            importlib.import_module(module)
        except (Exception, SystemExit):  # noqa: BLE001 - the job that needs it will try again
            _forget_orphans(sys.modules.keys() - before)
        gc.freeze()  # A child's collector would otherwise touch, and so copy, every page.


def _forget_orphans(names: set[str]) -> None:
    """The modules that a failed package leaves behind would break the next try at importing it."""
    for name in sorted(names):
        if "." in name and name.rpartition(".")[0] not in sys.modules:
            del sys.modules[name]


def _serve(supervisor: socket.socket, confine_job: ConfineJob) -> None:
    children: dict[int, int] = {}
    events = select.poll()
    events.register(supervisor, select.POLLIN)
    while True:
        for ready, _ in events.poll():
            if ready in children:
                pid, status = os.waitpid(children.pop(ready), 0)
                events.unregister(ready)
                os.close(ready)
                supervisor.send(wire.encode(("exited", pid, os.waitstatus_to_exitcode(status))))
                continue
            module, descriptors, _, _ = socket.recv_fds(supervisor, MESSAGE_BYTES, 3)
            if not module:
                return
            _preload(module.decode())
            if (pid := os.fork()) == 0:
                _be_child(descriptors, confine_job)
            supervisor.send(wire.encode(("forked", pid)))
            for descriptor in descriptors:
                os.close(descriptor)
            children[watch := os.pidfd_open(pid)] = pid
            events.register(watch, select.POLLIN)


def _be_child(descriptors: list[int], confine_job: ConfineJob) -> NoReturn:
    code = 1
    try:
        output, *sockets = descriptors
        os.dup2(output, 1)
        os.dup2(output, 2)
        start = 3
        for kept in (*sorted(sockets), os.sysconf("SC_OPEN_MAX")):
            if start < kept:
                os.closerange(start, kept)
            start = kept + 1
        os.setsid()
        # Open to the end, so that the other side sees them close only once the exit is certain.
        links = [socket.socket(fileno=descriptor) for descriptor in sockets]
        code = run_job(links, confine_job)
    except BaseException:  # noqa: BLE001 - a child must never return into the server's loop
        traceback.print_exc()
    finally:
        os._exit(code)
