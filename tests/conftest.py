import os
import secrets
import signal
from random import Random

import pytest
from hypothesis import settings

from tests.support.sandboxes import DOCKER_IMAGE
from tests.support.tasks import write_task

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

for key in ("OPENAI_API_KEY", "OPENAI_BASE_URL", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"):
    os.environ.pop(key, None)

# A shell starts a background job with Ctrl-C ignored, which the commands under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

needs_docker = pytest.mark.skipif(
    DOCKER_IMAGE is None, reason="set ATOLL_TEST_IMAGE to a Python image on your Docker engine"
)


@pytest.fixture(scope="session", params=["native", pytest.param("docker", marks=needs_docker)])
def kind(request):
    """Runs a test once for each real sandbox."""
    return request.param


@pytest.fixture
def task(tmp_path):
    """A task whose score is what `f` returns. The start scores 1."""
    return write_task(tmp_path / "task")


@pytest.fixture(scope="session", autouse=True)
def own_state_folder(tmp_path_factory):
    """Every run is remembered there, and none should be in the user's own."""
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture(autouse=True)
def repeatable_secrets(monkeypatch):
    """A run's secret seed draws its held-out data, which would differ each time a test ran."""
    monkeypatch.setattr(secrets, "randbits", Random(0).getrandbits)
