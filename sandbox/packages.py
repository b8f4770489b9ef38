"""Finds or installs the requirements for an interpreter on this machine."""

import asyncio
import hashlib
import json
import os
import shutil
import site
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path

import platformdirs
from packaging.requirements import Requirement

from atoll.sandbox.interface import SandboxError
from atoll.sandbox.requirements import extras_with, install_arguments, parse_requirements

# Run with -S, so that no .pth file runs outside the sandbox.
_DESCRIBE = """\
import json, pathlib, site, sys
prefixes = [sys.base_prefix]
config = pathlib.Path(sys.executable).parents[1] / "pyvenv.cfg"
if config.exists():
    sys.prefix = str(config.parent)
    prefixes = [sys.prefix] + prefixes * ("site-packages = true" in config.read_text())
print(json.dumps([sys.hexversion, site.getsitepackages(prefixes)]))
"""
_IMPORT_NUMPY = "import sys; sys.path += sys.argv[1:]; import numpy.random"


async def extra_packages(python: str, requirements: Sequence[str]) -> Path | None:
    """A cached folder that holds the requirements, or None if `python` has them all.

    It is no virtual environment, because a wheel can replace the interpreter of one.
    """
    version, folders = await _describe(python)
    if all(_is_installed(wanted, folders) for wanted in parse_requirements(requirements)):
        await _compile_numpy(python, folders)
        return None
    arguments = install_arguments(requirements)
    key = json.dumps([os.path.realpath(python), version, arguments])
    name = hashlib.sha256(key.encode()).hexdigest()[:16]
    folder = platformdirs.user_cache_path("atoll") / "packages" / name
    if not folder.exists():
        try:
            await _install(python, arguments, folder)
        except (OSError, SandboxError) as error:
            extras = ",".join(sorted(set(extras_with(requirements))))
            advice = f' Or, in the folder of Atoll: pip install ".[{extras}]"' if extras else ""
            raise SandboxError(
                f"Could not install {', '.join(requirements) or 'numpy'}. That takes uv or pip, "
                f"and a wheel of each package.{advice}\n{error}"
            ) from None
    return folder


async def _describe(python: str) -> tuple[int, list[str]]:
    if python == sys.executable:
        return sys.hexversion, site.getsitepackages()
    try:
        version, folders = json.loads(await _output_of(python, "-ISc", _DESCRIBE))
    except (OSError, ValueError, SandboxError) as error:
        raise SandboxError(f"sandbox.python: {python} does not run as Python. {error}") from None
    if version < 0x030B0000:
        raise SandboxError(f"sandbox.python: {python} is too old. Name Python 3.11 or later.")
    return version, folders


async def _compile_numpy(python: str, folders: list[str]) -> None:
    """uv installs no bytecode and jobs cannot write it, so each fork server would compile anew."""
    for package in (Path(folder, "numpy/random") for folder in folders):
        if os.access(package, os.W_OK) and not (package / "__pycache__").exists():
            await _output_of(python, "-ISc", _IMPORT_NUMPY, *folders)


def _is_installed(wanted: Requirement, folders: list[str], extra: str = "") -> bool:
    if wanted.marker is not None and not wanted.marker.evaluate({"extra": extra}):
        return True
    found = next(iter(metadata.distributions(name=wanted.name, path=folders)), None)
    if found is None or (wanted.specifier and found.version not in wanted.specifier):
        return False
    return all(
        _is_installed(Requirement(text), folders, name)
        for name in wanted.extras
        for text in found.requires or ()
    )


async def _install(python: str, arguments: list[str], folder: Path) -> None:
    if uv := shutil.which("uv"):
        installer = [uv, "pip", "install", "--python", python, "--link-mode=copy"]
    else:
        installer = [python, "-I", "-m", "pip", "install", "--no-compile"]
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        target = os.path.join(scratch, "target")
        await _output_of(*installer, "--target", target, *arguments, folder=scratch)
        # Jobs cannot write bytecode. Some packages hold files that are not meant to compile.
        with suppress(SandboxError):
            await _output_of(python, "-I", "-S", "-m", "compileall", "-qq", "-x", "/tests/", target)
        try:
            os.rename(target, folder)
        except OSError:
            if not folder.exists():  # Otherwise another run got there first.
                raise


async def _output_of(*command: str, folder: str | None = None) -> bytes:
    pipe, nothing = asyncio.subprocess.PIPE, asyncio.subprocess.DEVNULL
    process = await asyncio.create_subprocess_exec(
        *command, stdin=nothing, stdout=pipe, stderr=pipe, cwd=folder
    )
    try:
        output, errors = await process.communicate()
    except asyncio.CancelledError:
        process.kill()
        await process.wait()
        raise
    if process.returncode != 0:
        raise SandboxError(errors.decode(errors="replace")[-2000:].strip())
    return output
