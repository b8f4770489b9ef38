"""A real cluster of several nodes. The tests share it, and the last ones take it apart."""

import asyncio
import json
import os
import shutil
import signal
import sys
import tempfile
import threading
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

import pytest
import pytest_asyncio

from atoll.sandbox import interface
from atoll.sandbox.cluster import roster
from tests.cluster.machines import NoNamespace, ray_cluster
from tests.support.model_server import ModelServer, Say
from tests.support.runs import (
    NATIVE,
    atoll,
    atoll_process,
    climber,
    events_of,
    summary_of,
    wait_for,
)
from tests.support.sandboxes import sandbox_overrides
from tests.support.tasks import as_program, lab_for, write_task

pytest.importorskip("ray.scripts")
pytestmark = pytest.mark.timeout(600)
shared_loop = pytest.mark.asyncio(loop_scope="module")

NODE_PROGRAM = "atoll.sandbox.cluster.node"
SCENARIOS = """
import json, os, time

def prepare(context):
    return {"public": {"made.txt": "by prepare"}}

def evaluate(candidate, split, context):
    began = time.time()
    if split == "asks":
        replies = [context.ask_model(question) for question in ("a", "a", "b")]
    else:
        replies = candidate.call("f", 1)
    seen = {"node": os.uname().nodename, "began": began, "ended": time.time()}
    return {"score": 1, "feedback": json.dumps(seen | {"replies": replies, "cores": context.cores})}
"""


def nap(seconds):
    return as_program(f"import time\ndef f(x):\n    time.sleep({seconds})")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Two workers, of one core and of two. They cannot see the tests' folders."""
    with ExitStack() as stack:
        try:
            cluster = stack.enter_context(ray_cluster([tmp_path_factory.getbasetemp()]))
        except NoNamespace as reason:
            pytest.skip(str(reason))
        own = {"COLOUR": "the node's", "SHAPE": "the node's"}
        cluster.workers = [cluster.add(cores, own) for cores in (1, 2)]
        yield cluster


@pytest.fixture(scope="module")
def on_ray(cluster):
    return f"sandbox.ray={cluster.address}"


async def seen_by(lab, program, split="search", ask_model=None):
    evaluation = await lab.evaluate(program, split, ask_model)
    assert evaluation.failure is None, evaluation.failure.detail
    return json.loads(evaluation.feedback)


async def until_all_serve(lab, workers):
    async with asyncio.timeout(200):
        while True:
            found = await asyncio.gather(*(seen_by(lab, nap(0.2)) for _ in range(3)))
            if {seen["node"] for seen in found} == {worker.address for worker in workers}:
                return


def most_at_once(found, node):
    spans = [(seen["began"], seen["ended"]) for seen in found if seen["node"] == node.address]
    return max(sum(began <= moment < ended for began, ended in spans) for moment, _ in spans)


class TestJobs:
    @pytest_asyncio.fixture(scope="class", loop_scope="module")
    @staticmethod
    async def lab(cluster, on_ray, tmp_path_factory):
        task = write_task(tmp_path_factory.mktemp("task"), SCENARIOS, splits=["search", "asks"])
        async with lab_for(task, "native", on_ray) as lab:
            await until_all_serve(lab, cluster.workers)
            yield lab
        assert not any(worker.processes(NODE_PROGRAM) for worker in cluster.workers)

    @shared_loop
    async def test_each_node_runs_as_many_as_it_has_cores(self, cluster, lab):
        found = await asyncio.gather(*(seen_by(lab, nap(1)) for _ in range(6)))
        assert [most_at_once(found, worker) for worker in cluster.workers] == [1, 2]

    @shared_loop
    async def test_every_node_has_what_prepare_made_and_returns_a_workspace(self, lab):
        code = "import shutil; shutil.copy('made.txt', 'copy.txt')"
        for done in await asyncio.gather(*(lab.analyse(code, {"a": b"1"}) for _ in range(3))):
            assert done.workspace == {"a": b"1", "copy.txt": b"by prepare"}

    @shared_loop
    async def test_a_job_that_waits_for_the_host_holds_no_slot(self, lab):
        everyone = asyncio.Barrier(4)  # One more than there are slots.

        async def ask(prompt):
            await everyone.wait()
            return prompt.upper()

        found = await asyncio.gather(*(seen_by(lab, nap(0), "asks", ask) for _ in range(4)))
        assert [seen["replies"] for seen in found] == [["A", "A", "B"]] * 4

    @shared_loop
    async def test_an_error_of_the_host_ends_the_job_and_propagates(self, lab):
        async def ask(prompt):
            raise LookupError(prompt)

        with pytest.raises(LookupError):
            await lab.evaluate(nap(0), "asks", ask)

    @shared_loop
    async def test_cancelling_kills_the_job_on_its_node(self, cluster, lab):
        def sleepers():
            return [one for worker in cluster.workers for one in worker.processes("sleep 77")]

        job = asyncio.create_task(lab.analyse("import os; os.system('sleep 77')", {}))
        await asyncio.to_thread(wait_for, sleepers)
        job.cancel()
        await asyncio.wait([job])
        wait_for(lambda: not sleepers(), 30)

    @shared_loop
    async def test_a_job_that_runs_again_gets_the_answers_that_were_paid_for(self, cluster, lab):
        asked = []

        async def ask(prompt):
            asked.append(prompt)
            if prompt == "b":  # While this answer is being paid for, every node's program dies.
                for worker in cluster.workers:
                    for process in worker.processes(NODE_PROGRAM):
                        process.kill()
                await asyncio.sleep(0.5)
            return f"{prompt}{len(asked)}"

        assert (await seen_by(lab, nap(0), "asks", ask))["replies"] == ["a1", "a2", "b3"]
        assert asked == ["a", "a", "b"]
        await until_all_serve(lab, cluster.workers)


@shared_loop
async def test_a_job_that_runs_alone_has_a_node_to_itself(cluster, on_ray, tmp_path):
    task = write_task(tmp_path, SCENARIOS, limits={"alone": True})
    async with lab_for(task, "native", on_ray) as lab:
        await until_all_serve(lab, cluster.workers)
        found = await asyncio.gather(*(seen_by(lab, nap(0.5)) for _ in range(4)))
    assert [most_at_once(found, worker) for worker in cluster.workers] == [1, 1]
    assert {seen["cores"] for seen in found} == {1}


PRYING = """
import os, socket

def works(attempt):
    try:
        attempt()
    except OSError:
        return False
    return True

def f(x):
    folder, token, evaluator, head = x
    return {
        "own file": works(lambda: open("program.py").read()),
        "evaluator": works(lambda: open(evaluator).read()),
        "session": works(lambda: os.listdir(folder)),
        "token": works(lambda: open(token).read()),
        "store": works(lambda: os.listdir("/dev/shm")),
        "socket": works(lambda: socket.socket(socket.AF_UNIX).connect(f"{folder}/sockets/raylet")),
        "head": works(lambda: socket.create_connection((head, 6379))),
        "variables": [os.environ.get(name) for name in ("COLOUR", "SHAPE", "A_KEY")],
    }
"""


def test_a_worker_isolates_jobs(cluster, on_ray, kind, tmp_path, monkeypatch):
    monkeypatch.setenv("COLOUR", "the user's")
    monkeypatch.setenv("A_KEY", "secret")
    session = (cluster.rays_folder / "session_latest").resolve()
    evaluator = f"""
        import json, os
        def evaluate(candidate, split):
            places = [{str(session)!r}, {str(cluster.token)!r}, os.path.abspath("evaluate.py")]
            found = candidate.call("f", [*places, {cluster.head.address!r}])
            return {{"score": 1, "artifacts": {{"found.json": json.dumps(found)}}}}
    """
    task = write_task(tmp_path / "task", evaluator, PRYING)
    settings = [on_ray, *sandbox_overrides(kind), "sandbox.env=[COLOUR, SHAPE]"]
    assert summary_of("eval", task, *settings, "--out", tmp_path)["ok"]
    found = json.loads((tmp_path / "found.json").read_text())
    assert found.pop("variables") == ["the user's", None, None]
    assert [name for name, works in found.items() if works] == ["own file"]


def test_large_data_must_be_on_the_nodes(on_ray, tmp_path):
    evaluator = "def evaluate(candidate, split):\n    return {'score': int(open('big').read())}"
    task = write_task(tmp_path, evaluator, files={"big": "42"}, data={"big": {"path": "big"}})
    error = summary_of("eval", task, NATIVE, on_ray, status=1)["error"]
    assert f"data.big: it has 0 files of 0 bytes at {task / 'big'}" in error
    with tempfile.TemporaryDirectory() as shared_disk:
        copy = shutil.move(task / "big", shared_disk)
        assert summary_of("eval", task, NATIVE, on_ray, f"data.big.path={copy}")["score"] == 42


def test_a_node_that_cannot_open_the_sandbox_runs_nothing(on_ray, task, tmp_path):
    (tmp_path / "python").symlink_to(sys.executable)
    python = f"sandbox.python={tmp_path / 'python'}"
    error = summary_of("eval", task, NATIVE, on_ray, python, status=1)["error"]
    assert "has no node that can run jobs" in error
    assert error.count("sandbox.python: there is no program") == 2


def test_jobs_get_no_network_beside_ray(on_ray, task):
    error = summary_of("eval", task, NATIVE, on_ray, "sandbox.network=true", status=1)["error"]
    assert "sandbox.network cannot be used with sandbox.ray" in error


def test_without_ray_the_command_that_adds_it_is_named(on_ray, task, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    assert "pip install '.[ray]'" in summary_of("eval", task, NATIVE, on_ray, status=1)["error"]


def test_an_address_where_nothing_answers(cluster, task):
    nowhere = f"{cluster.head.address}:1"
    error = summary_of("eval", task, NATIVE, f"sandbox.ray={nowhere}", status=1)["error"]
    assert f"Cannot join the Ray cluster at {nowhere}" in error
    assert "Connection refused" in error


JUDGED = """
import os

def evaluate(candidate, split, context):
    score = candidate.call("f", 1)
    context.ask_model(f"Judge {score} on its merits.")
    return {"score": score, "feedback": os.uname().nodename}
"""


@contextmanager
def searching(task, run, server, *overrides):
    """The process, and a way to read what it has told its user."""
    settings = [NATIVE, "search.islands=3", "model.context_tokens=32000", *server.overrides("chat")]
    words = ["run", task, "--out", run, "--json", *settings, *overrides]
    with (
        open(log := run.with_name("errors"), "w") as errors,
        atoll_process(*words, stderr=errors, start_new_session=True) as process,
    ):
        yield process, log.read_text


def test_ctrl_c_ends_the_jobs_and_checking_the_run_needs_consent(cluster, on_ray, task, tmp_path):
    run = tmp_path / "run"

    def sleepers():
        return [one for worker in cluster.workers for one in worker.processes("sleep 78")]

    with ModelServer(climber(1, "import os; os.system('sleep 78')")) as server:
        with searching(task, run, server, on_ray, "budget.commits=3") as (process, said):
            wait_for(lambda: sleepers() or process.poll() is not None)
            assert process.poll() is None, said()
            os.killpg(process.pid, signal.SIGINT)
            output, _ = process.communicate()
        assert (process.returncode, json.loads(output)["stop_reason"]) == (130, "interrupted")
        assert "Traceback" not in said()
        wait_for(lambda: not sleepers(), 30)
    for command in ("verify", "replay"):
        refused = atoll(command, run)
        assert refused.exit_code == 2
        assert f'sandbox.ray: "{cluster.address}" is sent' in refused.output


def test_a_node_dies_midway_and_two_join(cluster, on_ray, tmp_path):
    """Of the two that join, one has another Atoll."""
    task, run = write_task(tmp_path / "task", JUDGED), tmp_path / "run"
    other = cluster.rays_folder.with_name("other")
    shutil.copytree(Path(interface.__file__).parent, other / "atoll/sandbox")
    (other / "atoll/__init__.py").touch()
    (other / "atoll/sandbox/newer.py").write_text("FEATURE = True\n")
    agent, verdicts = climber(), []
    replaced = threading.Event()

    def script(seen):
        if not (prompt := seen.messages[-1].text).startswith("Judge"):
            return agent(seen)
        verdicts.append(prompt)
        if len(verdicts) > 5:
            replaced.wait()
        return Say("Fine.")

    with ExitStack() as stack:
        server = stack.enter_context(ModelServer(script))
        stack.callback(replaced.set)
        process, said = stack.enter_context(
            searching(task, run, server, on_ray, "budget.commits=12")
        )
        wait_for(lambda: len(verdicts) > 5)  # An evaluation is under way, its verdict paid for.
        odd = cluster.add(env={"PYTHONPATH": str(other)})
        wait_for(lambda: "differs from the coordinator's" in said(), 60)
        for worker in [odd, *cluster.workers]:
            worker.kill()
        cluster.workers = [cluster.add(2)]
        replaced.set()
        output, _ = process.communicate(timeout=200)
    assert process.returncode == 0, said()
    summary = json.loads(output)
    assert (summary["commits"], summary["failed_commits"]) == (12, 0)
    assert summary["evaluations"] == len(verdicts)
    assert "is lost, and its jobs run again" in said()
    nodes = [commit["feedback"] for commit in events_of(run, "commit")]
    assert nodes[-1] == cluster.workers[0].address != nodes[0]
    assert odd.address not in nodes


def test_a_run_outlives_its_workers_and_then_its_cluster(
    cluster, on_ray, task, tmp_path, monkeypatch
):
    monkeypatch.setattr(roster, "WAIT_SECONDS", 0.5)
    agent, run, calls = climber(), tmp_path / "run", count(1)
    victims = {2: cluster.workers, 3: [cluster.head]}

    def script(seen):
        for victim in victims.get(next(calls), []):
            victim.kill()
        return agent(seen)

    with ModelServer(script) as server:
        settings = [NATIVE, on_ray, "search.islands=1", "model.context_tokens=32000"]
        words = ["run", task, "--out", run, "budget.commits=3", *settings]
        stopped = summary_of(*words, *server.overrides("chat"), status=1)
        assert (stopped["stop_reason"], stopped["failed_commits"]) == ("sandbox", 0)
        assert "None joined" in events_of(run, "stop")[-1]["detail"]

        cluster.add()
        stopped = summary_of("resume", run, "budget.commits=100000", status=1)
        assert stopped["stop_reason"] == "sandbox"
        assert "is gone. Resume once it is back." in stopped["stop_detail"]

        budget = stopped["commits"] + 2
        ended = summary_of("resume", run, "sandbox.ray=null", f"budget.commits={budget}")
        assert (ended["commits"], ended["failed_commits"]) == (budget, 0)
