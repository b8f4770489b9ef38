"""A task's own image or Dockerfile."""

import docker
import pytest

from atoll.sandbox.interface import SandboxError
from atoll.tasks.lab import open_lab
from atoll.tasks.loader import load_task
from tests.support.sandboxes import DOCKER_IMAGE
from tests.support.task_folders import make_task, refusal, write
from tests.support.tasks import write_task

needs_docker = pytest.mark.skipif(DOCKER_IMAGE is None, reason="needs Docker")
OWN = "sandbox: {dockerfile: Dockerfile}"
FROM = "ARG BASE\nFROM $BASE\n"


@pytest.fixture(autouse=True)
def fresh_memory(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.fixture
def no_engine(monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent.sock")


def with_dockerfile(folder, text, *overrides):
    files = {"env/Dockerfile": text, "shown.txt": "1"}
    write_task(folder, files=files, public=["shown.txt"], sandbox={"dockerfile": "env/Dockerfile"})
    return open_lab(load_task(folder, overrides, trust=True), seed=0)


def test_a_dockerfile_needs_consent_to_its_very_text(tmp_path):
    folder = make_task(tmp_path, OWN, {"Dockerfile": FROM})
    assert "sandbox.dockerfile" in refusal(folder)
    load_task(folder, trust=lambda *_: True)
    assert load_task(folder).spec.sandbox.dockerfile == "Dockerfile"
    assert "--trust" in refusal(write(folder, {"Dockerfile": f"{FROM}RUN true\n"}))


def test_a_dockerfile_lies_in_the_folder(tmp_path):
    folder = make_task(tmp_path, "sandbox: {dockerfile: ../Dockerfile}", {"../Dockerfile": FROM})
    assert "leads outside" in refusal(folder, trust=True)


def test_a_strangers_image_needs_consent_and_pythons_own_does_not(tmp_path, no_engine):
    assert "sandbox.image" in refusal(make_task(tmp_path, "sandbox: {image: 'python:1/kit'}"))
    assert load_task(make_task(tmp_path, "sandbox: {image: 'python:3.12'}")).spec.sandbox.image


@needs_docker
def test_an_image_that_the_user_has_needs_none(tmp_path):
    assert load_task(
        make_task(tmp_path, f"sandbox: {{image: '{DOCKER_IMAGE}'}}")
    ).spec.sandbox.image


async def test_auto_does_without_a_dockerfile_only_where_the_task_allows(tmp_path, no_engine):
    with pytest.raises(SandboxError, match=r"sandbox\.kind=native"):
        async with with_dockerfile(tmp_path, FROM):
            pass
    async with with_dockerfile(tmp_path, FROM, "sandbox.fallback=true") as lab:
        assert lab.sandbox == "native"


@needs_docker
async def test_a_dockerfile_is_built_once_from_the_public_files(tmp_path, monkeypatch):
    text, base = f"{FROM}COPY . /opt/task\n", f"sandbox.image={DOCKER_IMAGE}"
    for folder in ("first", "second"):
        async with with_dockerfile(tmp_path / folder, text, base) as lab:
            listing = await lab.analyse("import os; print(sorted(os.listdir('/opt/task')))", {})
        assert (lab.sandbox, listing.output) == ("docker", "['env', 'shown.txt']\n")
        monkeypatch.setattr(docker.APIClient, "build", None)


@needs_docker
@pytest.mark.parametrize(
    ("text", "said"),
    [
        (f"{FROM}RUN echo broken$((1+1)) && false", "(?s)Could not build env/Dockerfile.*broken2"),
        (f"{FROM}COPY evaluate.py /", "only the task's public files"),
        (f"{FROM}NONSENSE", "(?s)Could not build.*NONSENSE"),
        (f"FROM {DOCKER_IMAGE}", "would ignore it"),
    ],
)
async def test_a_dockerfile_that_fails_stops_auto(tmp_path, text, said):
    with pytest.raises(SandboxError, match=said):
        async with with_dockerfile(tmp_path, text, f"sandbox.image={DOCKER_IMAGE}"):
            pass
