"""Task folders for the loader's tests."""

import pytest

from atoll.tasks.loader import load_task
from atoll.tasks.spec import SpecError

BASE = """\
description: Predict y from x.
program: program.py
evaluator: evaluate.py
objective: {metric: error, goal: minimize}
"""


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def make_task(parent, extra="", files=None, base=BASE):
    """Write a task whose spec is four required lines and then `extra`."""
    usual = {"task.yaml": base + extra, "program.py": "x = 1\n", "evaluate.py": "# scores\n"}
    return write(parent / "fit", usual | (files or {}))


def refusal(*args, **kwargs):
    with pytest.raises(SpecError) as caught:
        load_task(*args, **kwargs)
    return str(caught.value)
