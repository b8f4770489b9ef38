"""The Ray actor on each node. It travels as a value, so it imports the standard library alone."""

import os
import subprocess
import sys
import tempfile
from contextlib import suppress

_START = """\
try:
    from atoll.sandbox.cluster.node import main
except ImportError as error:
    import sys
    sys.exit(f"Install the coordinator's Atoll for {sys.executable}, which Ray runs on: {error}")
main()
"""


class Relay:
    """The standard streams of the node's program, which ends when they close."""

    def __init__(self, arguments: list[str]) -> None:
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 - for the life of the process
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            cwd="/",
        )

    def write(self, *chunks: bytes) -> None:
        assert self._process.stdin
        with suppress(BrokenPipeError):  # `read` finds that it has ended.
            self._process.stdin.writelines(chunks)
            self._process.stdin.flush()

    def read(self) -> bytes:
        """Wait for some output. There is none once the program has ended."""
        assert self._process.stdout
        return os.read(self._process.stdout.fileno(), 1 << 20)

    def last_words(self) -> str:
        status = self._process.wait()
        self._errors.seek(0)
        said = self._errors.read()[-4000:].decode(errors="replace").strip()
        return said or f"Atoll's process there ended with status {status}."
