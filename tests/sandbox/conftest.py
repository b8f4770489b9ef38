import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy
import pytest
import pytest_asyncio

from atoll.sandbox.opening import open_sandbox
from tests.sandbox.harness import NOBODY, Venue
from tests.support.sandboxes import DOCKER_IMAGE

SYSTEM_PYTHON = "/usr/bin/python3"


@pytest.fixture(scope="session")
def open_folder():
    """Unlike pytest's own folders, one that any user can reach."""
    with tempfile.TemporaryDirectory(prefix="sandbox-tests-") as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


@pytest.fixture(scope="session")
def system_environment(open_folder):
    """A virtual environment with NumPy that any user can run."""
    wanted = "{}.{}".format(*sys.version_info)
    if os.path.realpath(SYSTEM_PYTHON) != f"{SYSTEM_PYTHON[:-1]}{wanted}":
        pytest.skip(f"needs Python {wanted} at {SYSTEM_PYTHON}")
    folder = open_folder / "environment"
    subprocess.run([SYSTEM_PYTHON, "-m", "venv", "--without-pip", folder], check=True)
    for part in Path(numpy.__file__).parents[1].glob("numpy*"):
        shutil.copytree(part, folder / f"lib/python{wanted}/site-packages" / part.name)
    return folder


@pytest.fixture(scope="session")
def unprivileged_python(system_environment, open_folder):
    if os.getuid() != 0 or not shutil.which("setpriv"):
        pytest.skip("only root can become another user, with setpriv")
    wrapper = open_folder / "unprivileged-python"
    become = f"setpriv --reuid {NOBODY} --regid {NOBODY} --clear-groups"
    wrapper.write_text(f'#!/bin/sh\nexec {become} {system_environment}/bin/python "$@"\n')
    wrapper.chmod(0o755)
    return str(wrapper)


@pytest.fixture(scope="session", params=["native", "native-user", "native-landlock-1", "docker"])
def venue(request):
    if request.param == "native-user":
        return Venue("native", request.getfixturevalue("unprivileged_python"), NOBODY)
    if request.param == "docker":
        if DOCKER_IMAGE is None:
            pytest.skip("set ATOLL_TEST_IMAGE to a Python image on your Docker engine")
        return Venue("docker", landlock_abi="1 / 0")  # Any use of Landlock would fail.
    return Venue("native", landlock_abi="1" if request.param == "native-landlock-1" else None)


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def sandbox(venue):
    async with open_sandbox(venue.setup()) as opened:
        await opened.share({"data/train.csv": b"public"}, {"answers.csv": b"private"})
        yield opened


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def control(venue):
    """The same user with no sandbox, where each attempt must work."""
    async with open_sandbox(venue.setup(kind="none")) as opened:
        await opened.share({"data/train.csv": b"public"}, {"answers.csv": b"private"})
        yield opened


@pytest.fixture
def home(venue, open_folder):
    """Stands for the user's own files, with a secret in `.env`."""
    folder = venue.give(Path(tempfile.mkdtemp(dir=open_folder)))
    (folder / ".env").write_text("canary")
    venue.give(folder / ".env")
    return folder
