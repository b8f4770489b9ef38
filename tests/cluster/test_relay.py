"""A real node's program behind its real relay. A few lines here stand in for Ray."""

import asyncio
import time

import pytest

from atoll.sandbox import wire
from atoll.sandbox.cluster import remote
from atoll.sandbox.cluster.bridge import Bridge
from atoll.sandbox.cluster.programs import edition
from atoll.sandbox.cluster.relay import Relay
from atoll.sandbox.interface import SandboxError
from atoll.sandbox.opening import open_sandbox
from tests.sandbox.harness import EVALUATOR, Venue, job, returned, value_of
from tests.support.tasks import lab_for, write_task

ZEROS = 1000
# A job writes its own bytes. Here each zero takes 5 of them, and 9 when it is encoded again.
AT_THE_LIMIT = f"""
from atoll.sandbox import wire
wire._ATOMS[int] = lambda _: b"I" + bytes(4)
zeros = [None, *[0] * {ZEROS}]
full = (zeros, bytes(wire.MAX_BYTES - 16 - len(wire.encode((zeros, b"")))))
"""


class OneNode:
    """Does what the bridge and its driver do, for a cluster of this machine alone."""

    def __init__(self, folder):
        self._relay = Relay([edition(), str(folder)])
        self.carried = b""
        self._kept = []
        self._news = asyncio.Queue()
        self._news.put_nowait(("found", "node", "127.0.0.1", 1))
        self._news.put_nowait(("looked",))
        self._reading = asyncio.create_task(self._read())

    async def _read(self):
        while data := await asyncio.to_thread(self._relay.read):
            self._news.put_nowait(("from", "node", data))
        self._news.put_nowait(("ended", "node", self._relay.last_words()))
        self._news.put_nowait(None)

    def send(self, *message):
        match message:
            case ("to", _, data):
                self._write(data)
            case ("keep", data):
                self._kept.append(data)
            case ("hand", _, number):
                self._write(self._kept[number])

    def _write(self, data):
        self.carried += data
        self._relay.write(data)

    async def receive(self):
        if (news := await self._news.get()) is None:
            raise EOFError
        return news

    def end(self):
        self._relay._process.stdin.close()

    async def close(self):
        self.end()
        await self._reading
        return self._relay.last_words()


@pytest.fixture
async def node(tmp_path, monkeypatch):
    node = OneNode(tmp_path / "ray")

    async def start(_address):
        return node

    monkeypatch.setattr(Bridge, "start", start)
    return node


@pytest.fixture
async def cluster(node):
    async with open_sandbox(Venue("native").setup(ray="auto")) as sandbox:
        yield sandbox


def assert_outgrew_the_limit(value):
    assert value[0] == [None, *[0] * ZEROS]
    with pytest.raises(wire.WireError, match="larger than"):
        wire.encode(value)


async def test_a_result_that_grows_past_the_limit_on_its_way_arrives_whole(cluster):
    assert_outgrew_the_limit(await value_of(cluster, AT_THE_LIMIT + "result = full"))


async def test_so_does_a_question(cluster):
    async def answer(question):
        assert_outgrew_the_limit(question)
        return "heard"

    asking = job(AT_THE_LIMIT + "result = cell.ask_host(full)", EVALUATOR)
    assert returned(await cluster.run(asking, answer)) == "heard"


async def test_a_result_over_the_limit_costs_its_job_and_not_the_node(cluster):
    result = await cluster.run(job(f"result = bytes({wire.MAX_BYTES + 1})"))
    assert result.value is None and result.ending.exit_code != 0
    assert await value_of(cluster, "result = 6 * 7") == 42


async def test_an_argument_over_the_limit_raises_as_on_one_machine_and_spares_the_node(cluster):
    with pytest.raises(wire.WireError, match="larger than 128 MB"):
        await value_of(cluster, "pass", data=bytes(wire.MAX_BYTES))
    assert await value_of(cluster, "result = 6 * 7") == 42


async def test_silence_counts_only_while_the_coordinator_is_awake(cluster, monkeypatch):
    monkeypatch.setattr(remote, "SILENCE_SECONDS", 3)
    assert await value_of(cluster, "result = 1") == 1
    time.sleep(3.1)  # as after Ctrl-Z
    assert await value_of(cluster, "result = 2") == 2
    with pytest.raises(SandboxError, match="said nothing for 3 s"):
        await value_of(cluster, "import time; time.sleep(30)")


PREPARING = """
def prepare(context):
    return {"public": {"made.txt": "by prepare"}}

def evaluate(candidate, split):
    texts = [open(name).read() for name in ("seen.txt", "hidden.txt", "made.txt")]
    return {"score": 1, "feedback": ", ".join(texts)}
"""


async def test_a_file_goes_to_a_node_once_though_bytecode_and_prepare_add_others(node, tmp_path):
    files = {"seen.txt": "for everyone", "hidden.txt": "for the evaluator's eyes"}
    task = write_task(tmp_path / "task", PREPARING, files=files, public=["seen.txt"])
    async with lab_for(task, "native", "sandbox.ray=auto") as lab:
        evaluation = await lab.evaluate(lab.task.program, "search")
    assert evaluation.feedback == "for everyone, for the evaluator's eyes, by prepare"
    assert [node.carried.count(text.encode()) for text in files.values()] == [1, 1]
