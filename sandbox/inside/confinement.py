"""What a fork server puts on itself once, and what each of its children adds."""

import os
import resource
import signal
from collections.abc import Callable
from contextlib import suppress

from atoll.sandbox.inside import landlock, linux, seccomp
from atoll.sandbox.inside.readable import Readable
from atoll.sandbox.inside.settings import EVALUATORS_GROUP, Settings
from atoll.sandbox.interface import Compartment, Limits, Plain

ConfineJob = Callable[[Plain], None]

_OPEN_FILES = 1024
_SPARE_SECONDS = 10
_LONGEST_SECONDS = 1 << 32  # The kernel turns it into nanoseconds, which must not overflow.
_CORES = os.cpu_count() or 1


def confine_server(settings: Settings, compartment: str) -> tuple[ConfineJob, int | None]:
    """Returns how to confine a child to its job, and the guard's listener if there is one."""
    linux.prctl(linux.SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
    with suppress(OSError), open("/proc/self/oom_score_adj", "w") as preference:
        preference.write("1000")  # Should the machine run out of memory, a job goes first.
    _cap(resource.RLIMIT_CORE, 0)
    if settings["kind"] == "none":
        return lambda _: None, None
    linux.prctl(linux.SET_NO_NEW_PRIVS, 1)
    if settings["kind"] == "docker":
        return _become_user, seccomp.install(settings, landlock_abi=None)
    return _confine_natively(settings, compartment)


def set_backstops(limits: Limits) -> None:
    """Kernel limits above the watchdog's, which bound what can happen between its rounds."""
    _cap(resource.RLIMIT_NOFILE, _OPEN_FILES)
    _cap(resource.RLIMIT_FSIZE, (limits.disk_mb + 1) << 20)
    # Ends a busy process even if its supervisor is gone, and allows it every core until then.
    _cap(resource.RLIMIT_CPU, min((limits.seconds + _SPARE_SECONDS) * _CORES, _LONGEST_SECONDS))
    # This counts address space, such as threads' stacks, that may never become memory.
    _cap(resource.RLIMIT_DATA, (2 * limits.memory_mb + 16 * limits.processes + 1024) << 20)


def _confine_natively(settings: Settings, compartment: str) -> tuple[ConfineJob, int | None]:
    root, readable = settings["root"], Readable(settings)
    sides = ["public", "private"] if compartment == Compartment.EVALUATOR else ["public"]
    data = [mount["path"] for mount in settings["mounts"] if mount["public"] or "private" in sides]
    fixed = [(path, landlock.READ) for path in (f"{root}/code", *data)]
    shared = [(f"{root}/{side}", landlock.READ) for side in sides]
    coarse = list(landlock.open_rules([*readable.coarse_rules(), *fixed]))
    landlock.restrict([*readable.exact_rules(), *fixed, *shared, (f"{root}/jobs", landlock.WRITE)])
    linux.drop_capabilities()

    def confine_job(brief: Plain) -> None:
        own = [(brief[name], landlock.WRITE) for name in ("work", "home")]
        landlock.restrict([*own, *((brief[side], landlock.READ) for side in sides)], coarse)
        # This counts all of the user's threads, so it must leave room for their other work.
        _cap(
            resource.RLIMIT_NPROC, linux.thread_count() + Limits(*brief["limits"]).processes + 4096
        )

    return confine_job, seccomp.install(settings, landlock_abi=landlock.abi())


def _become_user(brief: Plain) -> None:
    user = brief["user"]
    os.setgroups([EVALUATORS_GROUP] if brief["private"] else [])
    os.setresgid(user, user, user)
    os.setresuid(user, user, user)  # Every capability goes with the root id.
    _cap(resource.RLIMIT_NPROC, 2 * Limits(*brief["limits"]).processes + 64)


def _cap(which: int, limit: float) -> None:
    hard = resource.getrlimit(which)[1]
    capped = int(min(limit, (1 << 62) if hard == resource.RLIM_INFINITY else hard))
    resource.setrlimit(which, (capped, capped))
