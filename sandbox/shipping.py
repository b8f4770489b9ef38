"""How a supervisor starts: a few lines on its command line, and the rest over its input."""

import json
import os
from collections.abc import Mapping
from pathlib import Path

from atoll.sandbox.interface import Plain, Setup

_BOOTSTRAP = """\
import json, os, sys
settings, code = json.loads(sys.stdin.buffer.readline())
os.umask(0o022)
os.mkdir(settings["root"], 0o700)
sys.path.insert(0, settings["root"] + "/code")
for path, text in code.items():
    path = sys.path[0] + "/" + path
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "wb") as file:
        file.write(text.encode("latin-1"))
from atoll.sandbox.inside.keeper import main
main(settings)
"""

PYTHON_ARGUMENTS = ("-I", "-S", "-c", _BOOTSTRAP)


def shipment(setup: Setup, place: Mapping[str, Plain]) -> bytes:
    """The supervisor's first input. `place` holds the `Settings` that depend on where it runs."""
    here = Path(__file__).parent
    modules = [here / name for name in ("__init__.py", "interface.py", "wire.py", "frames.py")]
    modules += here.glob("inside/*.py")
    code = {
        "atoll/__init__.py": b"",
        **{f"atoll/sandbox/{m.relative_to(here).as_posix()}": m.read_bytes() for m in modules},
        **setup.code,
    }
    settings = {
        "network": setup.network,
        "gpu": setup.gpu,
        "preload": {compartment: list(names) for compartment, names in setup.preload.items()},
        "env": {name: os.environ[name] for name in setup.env if name in os.environ},
        **place,
    }
    texts = {path: content.decode("latin-1") for path, content in code.items()}
    return json.dumps([settings, texts]).encode() + b"\n"
