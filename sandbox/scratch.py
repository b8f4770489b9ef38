"""Where on this machine a sandbox keeps its jobs' files."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

import platformdirs

from atoll.sandbox.interface import SandboxError
from atoll.sandbox.room import LEAST_ROOM_MB, is_full

_REMEDY = "Free some space, or set TMPDIR to a folder elsewhere."


def scratch_folder() -> Path:
    try:
        folder = Path(tempfile.gettempdir())
    except FileNotFoundError:
        raise SandboxError(f"No temporary folder can be written to. {_REMEDY}") from None
    # Hardened servers forbid running programs from it, and all that a job compiles would fail.
    if os.statvfs(folder).f_flag & os.ST_NOEXEC:
        cache = platformdirs.user_cache_path("atoll") / "sandboxes"
        with suppress(OSError):  # Programs in Python work there all the same.
            cache.mkdir(parents=True, exist_ok=True)
            folder = cache
    if is_full(folder):
        raise SandboxError(f"{folder} has less than {LEAST_ROOM_MB} MB free. {_REMEDY}")
    return folder.resolve()
