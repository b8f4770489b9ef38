"""Installs Atoll as a user would. It needs a package index, so it runs only when asked to."""

import json
import os
import re
import subprocess
from pathlib import Path
from urllib.request import urlopen

import pytest

from tests.support.tasks import write_task

ROOT = Path(__file__).parents[2]
PYTHONS = os.environ.get("ATOLL_TEST_PYTHONS", "").split()

pytestmark = [
    pytest.mark.skipif(not PYTHONS, reason="set ATOLL_TEST_PYTHONS, as in '3.11 3.12 3.13'"),
    pytest.mark.timeout(900),
]


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """The wheel comes from the source archive, so both are tried."""
    dist = tmp_path_factory.mktemp("dist")
    subprocess.run(["uv", "build", "--quiet", "--out-dir", dist], cwd=ROOT, check=True)
    return {"wheel": next(dist.glob("*.whl")), "git": f"git+{ROOT.as_uri()}"}


@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.parametrize("python", PYTHONS)
def test_an_empty_environment_runs_a_search_and_the_viewer(python, source, sources, tmp_path):
    home, venv = tmp_path / "project", tmp_path / "venv"
    write_task(home / "task")
    (home / "sandbox").mkdir()
    for own in ("tasks.py", "islands.py", "agentsys.py", "sandbox/__init__.py"):
        (home / own).write_text("raise SystemExit('the user has a module of this name')")
    variables = {k: v for k, v in os.environ.items() if not k.startswith(("PYTHON", "VIRTUAL_ENV"))}
    place = {"cwd": home, "env": variables | {"PYTHONPATH": str(home)}, "text": True}

    def do(*words, status=0):
        done = subprocess.run(list(map(str, words)), capture_output=True, check=False, **place)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr * bool(status)

    do("uv", "venv", "--python", python, venv)
    do("uv", "pip", "install", "--python", venv, sources[source])
    atoll, native = venv / "bin" / "atoll", "sandbox.kind=native"

    summary = json.loads(do(atoll, "run", "circle-packing", native, "budget.commits=5", "--json"))
    assert (summary["commits"], summary["stop_reason"]) == (5, "commits")
    code = "import atoll; print(atoll.eval('task', sandbox={'kind': 'native'}).score, atoll)"
    assert do(venv / "bin" / "python", "-c", code).startswith(f"1.0 <module 'atoll' from '{venv}")
    do(atoll, "new", "fresh")
    do(atoll, "audit", "--strict", summary["run"])

    command = [atoll, "view", summary["run"], "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, **place) as viewer:
        try:
            address = re.search(r"http://\S+/", viewer.stdout.readline())[0]
            page = urlopen(address).read().decode()
            for part in re.findall(r'(?:src|href)="/?(static/[^"]+)"', page) or ["no script"]:
                assert urlopen(address + part).read()
            assert b"circle-packing" in urlopen(f"{address}document?name=overview").read()
        finally:
            viewer.kill()
