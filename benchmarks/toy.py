"""A task and a command line that cost next to nothing, so that what is measured is Atoll."""

import json
import subprocess
import sys
from pathlib import Path

from tests.support.tasks import write_task

PADDING = "# A line of commentary, which brings the program to a realistic size.\n" * 21


def program(value: float, *, numpy: bool = True) -> str:
    """About 1.5 kB."""
    if not numpy:
        return f"{PADDING}\ndef f(x):\n    return {value}\n"
    return f"import numpy as np\n\n{PADDING}\ndef f(x):\n    return np.float64({value})\n"


def toy_task(folder: Path, *, numpy: bool = True) -> Path:
    return write_task(folder / "task", program=program(1, numpy=numpy))


def atoll(*words: object) -> dict:
    """Run the command as a process of its own, and return its JSON."""
    command = [sys.executable, "-m", "atoll.agentsys.cli", *map(str, words), "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr)
    return json.loads(done.stdout)
