"""A cluster as one sandbox: takes nodes on as they come, and runs a lost one's jobs again."""

import asyncio
from collections import Counter
from dataclasses import replace
from typing import Any

from atoll.sandbox import wire
from atoll.sandbox.answers import Answers
from atoll.sandbox.cluster.attempt import attempt
from atoll.sandbox.cluster.bridge import Bridge, order
from atoll.sandbox.cluster.remote import NodeLost, RemoteNode, unless_silent
from atoll.sandbox.cluster.roster import Roster
from atoll.sandbox.interface import Answer, Files, Job, Plain, Result, SandboxError, Setup

_ATTEMPTS = 5
_COMEBACKS = 3
"""How often a node's program is started again while the node itself lives."""
_CLOSING_SECONDS = 5


async def start_cluster(address: str, setup: Setup) -> "ClusterSandbox":
    """Returns once one node serves."""
    if setup.network:
        raise SandboxError(
            "sandbox.network cannot be used with sandbox.ray: a job could reach Ray's own ports, "
            "and through them run code outside the sandbox. Turn one of them off."
        )
    sandbox = ClusterSandbox(address, setup, await Bridge.start(address))
    try:
        await sandbox.start()
    except BaseException:
        await asyncio.shield(sandbox.close())
        raise
    return sandbox


class ClusterSandbox:
    def __init__(self, address: str, setup: Setup, bridge: Bridge) -> None:
        self.slots = 0
        """Those of the smallest node yet, which is what a job that runs alone can count on."""
        self._address = address
        self._setup = setup
        self._bridge = bridge
        self._roster = Roster(address)
        self._nodes: dict[str, RemoteNode] = {}
        self._attending: dict[RemoteNode, asyncio.Task[None]] = {}
        self._losses: Counter[str] = Counter()
        self._contents: dict[bytes, int] = {}
        """Those of the files shared so far, numbered in the order that nodes get them."""
        self._shares = 0
        self._choosing = asyncio.Lock()
        self._has_looked = asyncio.Event()
        self._listening = asyncio.create_task(self._listen())

    @property
    def kind(self) -> str:
        return self._setup.kind

    async def start(self) -> None:
        await self._has_looked.wait()
        (await self._roster.seat()).leave()

    async def close(self) -> None:
        self._roster.close("The sandbox is closed.")
        for node in self._roster.serving:
            node.send("close")
        if tidying := [self._attending[node] for node in self._roster.serving]:
            await asyncio.wait(tidying, timeout=_CLOSING_SECONDS)
        self._bridge.end()
        await self._listening

    async def share(self, public: Files, private: Files) -> None:
        known = len(self._contents)
        sides = [
            {path: self._number(content) for path, content in files.items()}
            for files in (public, private)
        ]
        # Only what is new goes to the driver, and Ray's object store takes it to each node.
        self._bridge.send("keep", order("share", list(self._contents)[known:], *sides))
        for node in self._roster.serving:
            self._bridge.send("hand", node.identity, self._shares)
        self._shares += 1

    async def run(self, job: Job, answer: Answer | None = None) -> Result:
        wire.encode(job.argument)  # Raises as on one machine. On a node, it would end the node.
        answers = Answers(answer, wire.RELAYED_BYTES)
        try:
            for tries in range(_ATTEMPTS):
                seat = await self._roster.seat(alone=job.alone, first=tries > 0)
                try:
                    return await attempt(job, seat, answers)
                except NodeLost as loss:
                    last = f"{seat.node.name}: {loss}"
                    answers.rewind()
                finally:
                    seat.leave()
        finally:
            await answers.aclose()
        raise SandboxError(f"A job lost its node {_ATTEMPTS} times in a row. The last was {last}")

    def _number(self, content: bytes) -> int:
        return self._contents.setdefault(content, len(self._contents))

    async def _listen(self) -> None:
        try:
            while True:
                self._hear(await unless_silent(self._bridge.receive()))
        except EOFError:
            why = await self._bridge.close()
        except TimeoutError as silence:
            why = f"{silence}\n{await self._bridge.close()}".strip()
        self._roster.close(self._failure(why))
        self._has_looked.set()
        for node in self._attending:
            node.lose(why)
        await asyncio.gather(*self._attending.values())

    def _failure(self, why: str) -> str:
        if self._has_looked.is_set():
            return f"The Ray cluster at {self._address} is gone. Resume once it is back.\n{why}"
        return (
            f"Cannot join the Ray cluster at {self._address}. This machine must be one of its "
            f"nodes, if only by `ray start --address=HEAD:PORT --num-cpus=0`.\n{why}"
        )

    def _hear(self, message: Plain) -> None:
        match message:
            case ("from", identity, data) if identity in self._nodes:
                self._nodes[identity].output.feed_data(data)
            case ("ended", identity, why) if identity in self._nodes:
                self._nodes[identity].lose(why)
            case ("found", identity, address, cores):
                node = RemoteNode(self._bridge, identity, address, self._setup.slots or cores)
                self.slots = min(self.slots or node.slots, node.slots)
                self._roster.expect(node)
                self._nodes[identity] = node
                self._attending[node] = asyncio.create_task(self._attend(node))
            case ("looked",):
                self._has_looked.set()

    async def _attend(self, node: RemoteNode) -> None:
        try:
            await self._open(node)
            for number in range(self._shares):
                self._bridge.send("hand", node.identity, number)
            self._roster.admit(node)
            await node.listen()
        except NodeLost as loss:
            has_served = node in self._roster.serving
            self._roster.dismiss(node, str(loss))
        del self._nodes[node.identity], self._attending[node]
        self._losses[node.identity] += 1
        self._bridge.send("drop", node.identity)
        if has_served and self._losses[node.identity] <= _COMEBACKS:
            self._bridge.send("forget", node.identity)  # The driver finds it again, if it lives.

    async def _open(self, node: RemoteNode) -> None:
        """The first node to open settles `auto` for all, so that scores compare."""
        async with self._choosing:
            if self._setup.kind == "auto":
                kind: Any = await node.open(self._setup)
                self._setup = replace(self._setup, kind=kind)
                return
        await node.open(self._setup)
