"""A warm process that forks one child for each job. It never sees a job's data.

Each page of memory that the server or a child touches after a fork is copied, and to use an object
is to touch it. So what runs for each job is kept short, and to few modules.
"""

import gc
import importlib
import os
import select
import signal
import site
import socket
import struct
import sys
import traceback
from typing import NoReturn

from atoll.sandbox import wire
from atoll.sandbox.inside import linux
from atoll.sandbox.inside.cell import adopt_link, run_job
from atoll.sandbox.inside.confinement import ConfineJob, confine_server
from atoll.sandbox.inside.parallel import adapt_when_imported
from atoll.sandbox.inside.settings import Settings

NEWS = struct.Struct("ii")
"""Of a child: its process id, and `RUNNING` or its exit code."""
RUNNING = 256

_NAME_BYTES = 256
_ROOM_FOR_DESCRIPTORS = socket.CMSG_LEN(struct.calcsize("3i"))


def main() -> None:
    supervisor = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    with open(socket.recv_fds(supervisor, 1, 1)[1][0], "rb") as file:
        settings, compartment, lean, variables = wire.decode(file.read())
    try:
        confine_job, listener = confine_server(settings, compartment)
    except linux.Unsupported as refusal:
        supervisor.send(wire.encode(("refused", str(refusal))))
        return
    listeners = [] if listener is None else [listener]
    socket.send_fds(supervisor, [wire.encode(("confined",))], listeners)
    for descriptor in listeners:
        os.close(descriptor)
    os.environ.pop("LD_BIND_NOW", None)
    os.environ.update(variables)
    _warm_up(settings, compartment, lean)
    supervisor.send(wire.encode(("warm",)))
    _serve(supervisor, confine_job)


def _warm_up(settings: Settings, compartment: str, lean: bool) -> None:
    """The first moment at which installed code runs."""
    # In a container the server is root, so no file's mode would keep it from preloading these.
    sys.modules.update(dict.fromkeys(settings["withheld"]))  # type: ignore[arg-type]
    if settings["packages"]:
        site.addsitedir(settings["packages"])
    site.main()
    if lean:
        for module in settings["lean_preload"].get(compartment, []):
            _preload(module)
    else:
        # A package may start CUDA as it is imported, and a fork of that process cannot use the GPU.
        modules = [] if settings["gpu"] else settings["preload"].get(compartment, [])
        _preload_packages(["numpy.random", *modules], f"{settings['root']}/jobs")
    adapt_when_imported()  # Only now, or a lock made at import would be shared by all jobs.
    gc.freeze()


def _preload_packages(modules: list[str], writable: str) -> None:
    import tempfile  # not for a lean server

    # Some packages, such as Matplotlib, must write a cache before they can be imported.
    with tempfile.TemporaryDirectory(dir=writable) as os.environ["HOME"]:
        for module in modules:
            _preload(module)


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
                supervisor.send(NEWS.pack(pid, os.waitstatus_to_exitcode(status)))
                continue
            module, rights, _, _ = supervisor.recvmsg(_NAME_BYTES, _ROOM_FOR_DESCRIPTORS)
            if not module:
                return
            descriptors = memoryview(rights[0][2]).cast("i").tolist()
            _preload(module.decode())
            if (pid := os.fork()) == 0:
                os.close(supervisor.fileno())  # A child that waits must not hide this one's death.
                _be_child(descriptors, confine_job)
            supervisor.send(NEWS.pack(pid, RUNNING))
            for descriptor in descriptors:
                os.close(descriptor)
            children[watch := linux.pidfd_open(pid, 0)] = pid
            events.register(watch, select.POLLIN)


def _be_child(descriptors: list[int], confine_job: ConfineJob) -> NoReturn:
    code = 1
    try:
        output, *sockets = descriptors
        os.dup2(output, 1)
        os.dup2(output, 2)
        os.setsid()
        # Open to the end, so that the other side sees them close only once the exit is certain.
        links = list(map(adopt_link, sockets))
        code = run_job(links, confine_job)
    except BaseException:  # noqa: BLE001 - a child must never return into the server's loop
        traceback.print_exc()
    finally:
        os._exit(code)
