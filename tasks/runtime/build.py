"""The job that runs a task's `build` among a program's files, which are all that it is given."""

import subprocess
import tempfile
from pathlib import Path

from atoll.sandbox.interface import Cell
from atoll.tasks.runtime.scripts import open_console
from atoll.tasks.runtime.server import COMMAND_NOT_RUN

_READ_BYTES = 1 << 20


def run(cell: Cell, argv: list[str]) -> int:
    """Print what the command printed, and return its exit status."""
    open_console(Path.cwd())
    # A pipe would stay open for as long as any daemon that the build leaves behind.
    with tempfile.TemporaryFile() as log:
        try:
            status = subprocess.run(argv, stdout=log, stderr=log).returncode
        except OSError as error:
            print(f"{argv[0]}: {error.strerror}")
            return COMMAND_NOT_RUN
        log.seek(0)
        print(log.read(_READ_BYTES).decode(errors="replace"))
    return status
