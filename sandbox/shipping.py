"""How a supervisor starts: a few lines on its command line, and the rest over its input."""

import marshal
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from atoll.sandbox.bytecode import bytecode_of, cache_path
from atoll.sandbox.interface import Compartment, Files, Plain, Setup

_BOOTSTRAP = """\
import marshal, os, sys
settings, code = marshal.load(sys.stdin.buffer)
os.umask(0o022)
os.mkdir(settings["root"], 0o700)
sys.path.insert(0, settings["root"] + "/code")
for folder in {os.path.dirname(path) for path in code}:
    os.makedirs(sys.path[0] + "/" + folder, exist_ok=True)
while code:
    path, content = code.popitem()
    with open(sys.path[0] + "/" + path, "wb") as file:
        file.write(content)
from atoll.sandbox.inside.keeper import main
main(settings)
"""
_MARSHAL_VERSION = 4  # Every Python that a sandbox may run reads it.
_SHARED_MODULES = ("__init__", "interface", "wire", "frames", "bytecode", "names", "room")

PYTHON_ARGUMENTS = ("-I", "-S", "-c", _BOOTSTRAP)


def shipment(setup: Setup, place: Mapping[str, Plain]) -> bytes:
    """The supervisor's first input. `place` holds the `Settings` that depend on where it runs."""
    here = Path(__file__).parent
    paths = [*(here / f"{name}.py" for name in _SHARED_MODULES), *here.glob("inside/*.py")]
    own = shippable({f"atoll/sandbox/{path.relative_to(here).as_posix()}": path for path in paths})
    settings = {
        "network": setup.network,
        "gpu": setup.gpu,
        "preload": _as_plain(setup.preload),
        "withheld": list(setup.withheld),
        "lean_preload": _as_plain(setup.lean_preload),
        "env": {name: os.environ[name] for name in setup.env if name in os.environ},
        **place,
    }
    code = {"atoll/__init__.py": b"", **own, **setup.code}
    return marshal.dumps((settings, code), _MARSHAL_VERSION)


def shippable(paths: Mapping[str, Path]) -> Files:
    """Atoll's own modules as `Setup.code`, each with its bytecode."""
    sources = {name: path.read_bytes() for name, path in paths.items()}
    return sources | {cache_path(name): bytecode_of(str(path)) for name, path in paths.items()}


def _as_plain(preload: Mapping[Compartment, Sequence[str]]) -> Plain:
    return {str(compartment): list(names) for compartment, names in preload.items()}
