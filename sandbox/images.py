"""Builds and caches the image that a container sandbox runs."""

import hashlib
import io
import json
import re
import tarfile
from contextlib import closing, suppress

from docker import DockerClient
from docker.errors import APIError, BuildError, DockerException, ImageNotFound

from atoll.sandbox.inside.settings import EVALUATORS_GROUP, PACKAGE_FORMS
from atoll.sandbox.interface import Dockerfile, Files, SandboxError, Setup
from atoll.sandbox.requirements import install_arguments

DEFAULT_IMAGE = "python:3.11-slim"

_IMAGE_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.:/@-]*")
_TAKES_BASE = re.compile(rb"^\s*(?i:ARG)\s+BASE\b", re.MULTILINE)
_ANSWER_SECONDS = 5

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
_WITHHOLD = f"""\
import glob, os, sys
others = [glob.glob(top + "/lib*/python3*/*-packages") for top in ("/usr", "/usr/local")]
for folder in sum(others, sys.path[1:]):
    for pattern in sys.argv[1:]:
        for path in glob.glob(glob.escape(folder) + "/" + pattern):
            os.chown(path, 0, {EVALUATORS_GROUP})
            os.chmod(path, 0o750)
"""


def ensure_image(engine: DockerClient, setup: Setup) -> str:
    """The tag of the task's image with the requirements added. Blocks while it pulls or builds."""
    if setup.dockerfile:
        base, name = _from_dockerfile(engine, setup.dockerfile, setup.image), setup.dockerfile.path
    else:
        base = _pulled(engine, name := setup.image or DEFAULT_IMAGE)
    install = ["python3", "-m", "pip", "install", "--no-cache-dir"]
    recipe = (
        f"FROM {base}\n"
        "USER 0\n"
        "ENV PIP_BREAK_SYSTEM_PACKAGES=1\n"
        f"RUN {json.dumps(['python3', '-c', _PREPARE])}\n"
        f"RUN {json.dumps([*install, *install_arguments(setup.requirements)])}\n"
    )
    if patterns := [form.format(name) for name in setup.withheld for form in PACKAGE_FORMS]:
        recipe += f"RUN {json.dumps(['python3', '-c', _WITHHOLD, *patterns])}\n"
    failure = (
        f"Could not add the requirements to {name}. It needs python3 with pip, and each "
        "package needs a wheel."
    )
    return _built(engine, Dockerfile("Dockerfile", {"Dockerfile": recipe.encode()}), {}, failure)


def is_at_hand(image: str) -> bool:
    """Whether an engine answers, and has the image without pulling it."""
    try:
        with closing(DockerClient.from_env(timeout=_ANSWER_SECONDS)) as engine:
            return bool(_IMAGE_NAME.fullmatch(image) and engine.images.get(image))
    except (DockerException, OSError):
        return False


def outside_network(engine: DockerClient) -> str:
    has_bridge = any(each.name == "bridge" for each in engine.networks.list(names=["bridge"]))
    return "bridge" if has_bridge else "host"


def _pulled(engine: DockerClient, name: str) -> str:
    """The image's id."""
    if not _IMAGE_NAME.fullmatch(name):
        raise SandboxError(
            f"sandbox.image: {name!r} is not an image name, such as {DEFAULT_IMAGE}."
        )
    try:
        return str(engine.images.get(name).id)
    except ImageNotFound:
        return str(engine.images.pull(name).id)


def _from_dockerfile(engine: DockerClient, dockerfile: Dockerfile, base: str | None) -> str:
    """The image's id."""
    if base and not _TAKES_BASE.search(dockerfile.context[dockerfile.path]):
        raise SandboxError(
            f"sandbox.image is set, but {dockerfile.path} would ignore it. "
            f"Begin that file with ARG BASE={DEFAULT_IMAGE} and FROM $BASE, or unset one of them."
        )
    arguments = {"BASE": _pulled(engine, base)} if base else {}
    failure = f"Could not build {dockerfile.path}. It can copy only the task's public files."
    return str(engine.images.get(_built(engine, dockerfile, arguments, failure)).id)


def _built(
    engine: DockerClient, dockerfile: Dockerfile, arguments: dict[str, str], failure: str
) -> str:
    """The tag is a digest of all that goes in, so an image is built once."""
    context = _archive(dockerfile.context)
    digest = hashlib.sha256(json.dumps([dockerfile.path, arguments]).encode())
    digest.update(context.getbuffer())
    tag = f"atoll-sandbox:{digest.hexdigest()[:16]}"
    with suppress(ImageNotFound):
        engine.images.get(tag)
        return tag
    try:
        engine.images.build(
            fileobj=context,
            custom_context=True,
            dockerfile=dockerfile.path,
            buildargs=arguments,
            tag=tag,
            network_mode=outside_network(engine),
            rm=True,
            forcerm=True,
        )
    except BuildError as error:
        log = "".join(str(entry.get("stream", "")) for entry in error.build_log)
        raise SandboxError(f"{failure}\n{log[-2000:].strip()}\n{error.msg[-500:]}") from None
    except APIError as error:
        raise SandboxError(f"{failure}\n{error.explanation}") from None
    return tag


def _archive(files: Files) -> io.BytesIO:
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for path, content in sorted(files.items()):
            entry = tarfile.TarInfo(path)
            entry.size, entry.mode = len(content), 0o755
            tar.addfile(entry, io.BytesIO(content))
    archive.seek(0)
    return archive
