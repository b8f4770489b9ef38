"""compose.yaml on a real engine. Its containers get no network, so that any engine will do."""

import json
import os
import secrets
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from tests.support.runs import wait_for
from tests.support.sandboxes import DOCKER_IMAGE
from tests.support.tasks import write_task

HERE = Path(__file__).parent
COMPOSE = shutil.which(os.environ.get("ATOLL_TEST_COMPOSE", "docker-compose"))

pytestmark = [
    pytest.mark.skipif(
        not (COMPOSE and DOCKER_IMAGE), reason="needs docker-compose, and ATOLL_TEST_IMAGE"
    ),
    pytest.mark.timeout(1800),
]

PRYING = """
import os, socket

def works(attempt):
    try:
        attempt()
    except OSError:
        return False
    return True

def pry(evaluator):
    found = {
        "own file": works(lambda: open("program.py").read()),
        "evaluator": works(lambda: open(evaluator).read()),
        "its source": works(lambda: open("/tasks/prying/evaluate.py").read()),
        "runs": works(lambda: os.listdir("/runs")),
        "variable": "OPENAI_API_KEY" in os.environ,
        "its holder": works(lambda: open("/proc/1/environ").read()),
        "socket": works(socket.socket),
    }
    return [name for name, works in found.items() if works]

def f(x):
    return 1.5 * x + 2.5
"""
EVALUATOR = """
import json, os

def evaluate(candidate, split):
    found = candidate.call("pry", os.path.abspath("evaluate.py"))
    return {"score": candidate.call("f", 1), "feedback": json.dumps(found)}
"""
FETCH = "import urllib.request as u; print(u.urlopen('http://localhost:7470/document?name=runs').read().decode())"


class Project:
    def __init__(self, tasks):
        self.files = [HERE.parents[1] / "compose.yaml", HERE / "no-bridge.yaml"]
        self._name = f"atoll-test-{secrets.token_hex(4)}"
        self.variables = {
            "ATOLL_BASE": DOCKER_IMAGE,
            "ATOLL_TASKS": str(tasks),
            "ATOLL_TASK": "prying",
            "OPENAI_API_KEY": "secret",
        }

    def __call__(self, *words, status=0, **variables):
        files = [f"--file={file}" for file in self.files]
        done = subprocess.run(
            [COMPOSE, f"--project-name={self._name}", f"--env-file={os.devnull}", *files, *words],
            env=os.environ | self.variables | variables,
            capture_output=True,
            text=True,
        )
        assert status is None or done.returncode == status, done.stdout + done.stderr
        return done.stdout

    def search(self, settings, status=0):
        """Bring everything up, wait for the search to end, and return what it printed."""
        self("up", "--detach", ATOLL_SETTINGS=settings)
        while not self("ps", "--quiet", "--status=exited", "search"):
            time.sleep(0.5)
        printed = self("logs", "search")
        assert int(self("ps", "--all", "--format={{.ExitCode}}", "search")) == status, printed
        return printed

    def runs(self):
        """What the viewer lists."""
        fetch = ("exec", "viewer", "python", "-c", FETCH)
        wait_for(lambda: self(*fetch, status=None))
        return [run["name"] for run in json.loads(self(*fetch))["runs"]]

    def commits(self, run):
        lines = self("exec", "viewer", "atoll", "log", f"/runs/{run}", "--jsonl").splitlines()
        return [event for event in map(json.loads, lines) if event["type"] == "commit"]


@pytest.fixture(scope="module")
def tasks(tmp_path_factory):
    """A folder of tasks, with the image built."""
    folder = tmp_path_factory.mktemp("tasks")
    folder.chmod(0o755)
    write_task(folder / "prying", EVALUATOR, PRYING)
    Project(folder)("build", "search")
    return folder


@pytest.fixture
def compose(tasks):
    project = Project(tasks)
    yield project
    project("--profile=ray", "down", "--volumes", "--timeout=1")


def test_it_asks_for_no_privilege_and_publishes_one_port_on_loopback(tasks):
    compose = Project(tasks)
    del compose.files[1]
    services = json.loads(compose("--profile=ray", "config", "--format=json"))["services"].values()
    ports = [port for service in services for port in service.get("ports", [])]
    assert [(port["host_ip"], port["published"]) for port in ports] == [("127.0.0.1", "7470")]
    for service in services:
        assert service["cap_drop"] == ["ALL"]
        assert not service.keys() & {"privileged", "cap_add", "pid", "network_mode", "user"}
        binds = [mount for mount in service["volumes"] if mount["type"] == "bind"]
        assert all(mount["source"] == str(tasks) and mount["read_only"] for mount in binds)


def test_one_up_searches_in_a_sandbox_and_the_next_goes_on(compose):
    # In a stranger's run, this cap would need consent at the next `up`.
    assert "Sandbox: native." in compose.search("budget.commits=2 budget.usd=50 search.islands=2")
    (run,) = compose.runs()
    first = compose.commits(run)
    assert len(first) == 3
    assert json.loads(first[0]["feedback"]) == ["own file"]

    compose("down", "--timeout=1")
    compose.search("budget.commits=4 search.islands=2")
    second = compose.commits(run)
    assert (len(second), second[:3]) == (5, first)

    compose.search("budget.commits=1 search.islands=1")
    assert len(compose.runs()) == 2
    assert compose.commits(run) == second


def test_the_search_stops_where_the_sandbox_cannot_hold(compose, tmp_path):
    refusal = {"names": ["landlock_create_ruleset"], "action": "SCMP_ACT_ERRNO"}
    profile, override = tmp_path / "seccomp.json", tmp_path / "no-landlock.yaml"
    profile.write_text(json.dumps({"defaultAction": "SCMP_ACT_ALLOW", "syscalls": [refusal]}))
    search = {"security_opt": [f"seccomp={profile}"]}
    override.write_text(json.dumps({"services": {"search": search}}))
    compose.files.append(override)
    assert "Landlock" in compose.search("budget.commits=1", status=1)
    assert compose.runs() == []


def test_the_profile_moves_the_jobs_to_a_ray_worker(compose):
    compose.files.append(HERE / "no-bridge-ray.yaml")
    compose.variables |= {"COMPOSE_PROFILES": "ray", "ATOLL_WORKERS": "1"}
    compose.search("budget.commits=2")
    (run,) = compose.runs()
    commits = compose.commits(run)
    assert len(commits) == 3
    assert json.loads(commits[0]["feedback"]) == ["own file"]
    start = compose("exec", "viewer", "atoll", "log", f"/runs/{run}", "--jsonl").splitlines()[0]
    assert json.loads(start)["task"]["spec"]["sandbox"]["ray"] == "head:6379"
