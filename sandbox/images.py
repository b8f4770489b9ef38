"""Builds and caches the image that a container sandbox runs."""

import hashlib
import io
import json
import re
from collections.abc import Sequence

from docker import DockerClient
from docker.errors import BuildError, ImageNotFound

from atoll.sandbox.interface import SandboxError
from atoll.sandbox.requirements import install_arguments

DEFAULT_IMAGE = "python:3.11-slim"

_IMAGE_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.:/@-]*")

# Slim images drop the standard library's bytecode, which a read-only container cannot write back.
# An installed Atoll holds the bundled evaluators.
_PREPARE = """\
import compileall, os, shutil, site, sys
if sys.version_info < (3, 11):
    sys.exit("The image needs Python 3.11 or later.")
compileall.compile_dir(os.path.dirname(os.__file__), quiet=2)
for folder in site.getsitepackages():
    shutil.rmtree(folder + "/atoll", ignore_errors=True)
"""


def ensure_image(engine: DockerClient, base: str, requirements: Sequence[str]) -> str:
    """The tag of `base` with the requirements added. Blocks while it pulls or builds."""
    if not _IMAGE_NAME.fullmatch(base):
        raise SandboxError(
            f"sandbox.image: {base!r} is not an image name, such as {DEFAULT_IMAGE}."
        )
    try:
        base_id = engine.images.get(base).id
    except ImageNotFound:
        base_id = engine.images.pull(base).id
    install = ["python3", "-m", "pip", "install", "--no-cache-dir"]
    recipe = (
        f"FROM {base_id}\n"
        "USER 0\n"
        "ENV PIP_BREAK_SYSTEM_PACKAGES=1\n"
        f"RUN {json.dumps(['python3', '-c', _PREPARE])}\n"
        f"RUN {json.dumps([*install, *install_arguments(requirements)])}\n"
    ).encode()
    tag = f"atoll-sandbox:{hashlib.sha256(recipe).hexdigest()[:16]}"
    try:
        engine.images.get(tag)
    except ImageNotFound:
        _build(engine, recipe, tag, base)
    return tag


def outside_network(engine: DockerClient) -> str:
    has_bridge = any(each.name == "bridge" for each in engine.networks.list(names=["bridge"]))
    return "bridge" if has_bridge else "host"


def _build(engine: DockerClient, recipe: bytes, tag: str, base: str) -> None:
    try:
        engine.images.build(
            fileobj=io.BytesIO(recipe),
            tag=tag,
            network_mode=outside_network(engine),
            rm=True,
            forcerm=True,
        )
    except BuildError as error:
        log = "".join(str(entry.get("stream", "")) for entry in error.build_log)
        raise SandboxError(
            f"Could not add the requirements to {base}. It needs python3 with pip, and each "
            f"package needs a wheel.\n{log[-2000:].strip()}"
        ) from None
