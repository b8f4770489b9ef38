"""The supervisor's parent. Whichever of the two outlives the other cleans up."""

import os
import signal
import sys
import time
from contextlib import suppress

from atoll.sandbox.inside import linux
from atoll.sandbox.inside.folders import remove_tree
from atoll.sandbox.inside.settings import Settings

_STOP_SIGNALS = (signal.SIGTERM, signal.SIGHUP, signal.SIGINT)


def main(settings: Settings) -> None:
    # Orphans come to the nearest subreaper, so no descendant gets out of sight.
    linux.prctl(linux.SET_CHILD_SUBREAPER, 1)
    try:
        if supervisor := os.fork():
            for number in _STOP_SIGNALS:
                signal.signal(number, lambda *_: os.kill(supervisor, signal.SIGKILL))
            os.waitid(os.P_PID, supervisor, os.WEXITED | os.WNOWAIT)
        else:
            sys.modules["ssl"] = None  # type: ignore[assignment]  # asyncio loads faster without.
            from atoll.sandbox.inside.supervisor import supervise

            linux.prctl(linux.SET_CHILD_SUBREAPER, 1)
            supervise(settings)
    finally:
        for number in _STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)
        _kill_descendants()
        with suppress(FileNotFoundError):
            remove_tree(settings["root"])
    with suppress(OSError):  # The host may be gone.
        sys.stderr.flush()
    os._exit(0)


def _kill_descendants() -> None:
    while _has_children():
        for pid in linux.process_ids():
            with suppress(OSError):
                if linux.status_field(pid, b"PPid") == os.getpid():
                    group = os.getpgid(pid)
                    os.kill(pid if group == os.getpgrp() else -group, signal.SIGKILL)
        time.sleep(0.002)


def _has_children() -> bool:
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
        return True
    return False
