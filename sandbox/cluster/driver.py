"""The program that joins the cluster, finds its nodes and carries bytes to and from them.

It is a process apart because a Ray driver takes over signals, prints to standard output, puts its
folder on the workers' import path, and exits when it loses the cluster.
"""

import asyncio
import logging
import os
import socket
import sys
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import urlsplit

import ray
from ray.exceptions import RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from atoll.sandbox import frames
from atoll.sandbox.cluster import relay
from atoll.sandbox.cluster.programs import edition, standard_streams
from atoll.sandbox.interface import Plain

_LOOK_SECONDS = 1.0
_KNOCK_SECONDS = 10.0


class Tunnel:
    """A stream to and from one node's program."""

    def __init__(self, actor: Any, node: str, coordinator: asyncio.WriteTransport) -> None:
        self.outbox: asyncio.Queue[Any] = asyncio.Queue()
        """Bytes, or Ray's references to bytes."""
        self._actor = actor
        self._node = node
        self._coordinator = coordinator
        self._carrying = [asyncio.create_task(self._read()), asyncio.create_task(self._write())]

    def close(self) -> None:
        for task in self._carrying:
            task.cancel()
        ray.kill(self._actor)

    async def _read(self) -> None:
        try:
            while data := await self._actor.read.remote():
                self._coordinator.write(frames.pack("from", self._node, data))
            self._end(await self._actor.last_words.remote())
        except RayError as error:
            self._end(_explain(error))

    async def _write(self) -> None:
        """One call at a time keeps the order, and under load each takes more with it."""
        try:
            while True:
                chunks = [await self.outbox.get()]
                chunks += [self.outbox.get_nowait() for _ in range(self.outbox.qsize())]
                await self._actor.write.remote(*chunks)
        except RayError as error:
            self._end(_explain(error))

    def _end(self, why: str) -> None:
        self._coordinator.write(frames.pack("ended", self._node, why))
        self.close()


def _explain(error: RayError) -> str:
    return f"Ray lost it ({type(error).__name__})."


class Driver:
    def __init__(self, coordinator: asyncio.WriteTransport) -> None:
        self._coordinator = coordinator
        self._edition = edition()
        self._tunnels: dict[str, Tunnel] = {}
        self._kept: list[Any] = []
        ray.cloudpickle.register_pickle_by_value(relay)  # type: ignore[no-untyped-call]
        self._relay: Any = ray.remote(relay.Relay)

    async def watch(self, address: str) -> None:
        await asyncio.to_thread(_join, address)
        while True:
            for node in await asyncio.to_thread(ray.nodes):
                has_cores = node["Alive"] and node["Resources"].get("CPU", 0) >= 1
                if has_cores and node["NodeID"] not in self._tunnels:
                    self._reach(node)
            self._coordinator.write(frames.pack("looked"))
            await asyncio.sleep(_LOOK_SECONDS)

    async def obey(self, orders: asyncio.StreamReader) -> None:
        with suppress(EOFError):
            while True:
                self._obey(await frames.receive(orders.readexactly))

    def _obey(self, order: Plain) -> None:
        match order:
            case ("to", node, data):
                self._tunnels[node].outbox.put_nowait(data)
            case ("keep", data):
                self._kept.append(ray.put(data))
            case ("hand", node, number):
                self._tunnels[node].outbox.put_nowait(self._kept[number])
            case ("drop", node):
                self._tunnels[node].close()
            case ("forget", node):
                del self._tunnels[node]

    def _reach(self, node: dict[str, Any]) -> None:
        identity = node["NodeID"]
        rays_folder = PurePosixPath(node["RayletSocketName"]).parents[2]
        actor = self._relay.options(
            num_cpus=0,  # To reserve the node would leave a second run waiting for ever.
            max_concurrency=2,
            enable_task_events=False,
            scheduling_strategy=NodeAffinitySchedulingStrategy(identity, soft=False),
        ).remote([self._edition, str(rays_folder)])
        self._tunnels[identity] = Tunnel(actor, identity, self._coordinator)
        cores = int(node["Resources"]["CPU"])
        self._coordinator.write(frames.pack("found", identity, node["NodeManagerAddress"], cores))


def _join(address: str) -> None:
    if address != "auto":
        # Ray would go on trying for minutes.
        head = urlsplit(f"//{address}")
        socket.create_connection((head.hostname, head.port or 0), _KNOCK_SECONDS).close()
    ray.init(address, log_to_driver=False, logging_level=logging.ERROR)


async def _main(address: str) -> None:
    orders, coordinator = await standard_streams()
    driver = Driver(coordinator)
    work = map(asyncio.create_task, [driver.watch(address), driver.obey(orders)])
    done, _ = await asyncio.wait(work, return_when=asyncio.FIRST_COMPLETED)
    if error := done.pop().exception():
        print(f"{type(error).__name__}: {error}", file=sys.stderr, flush=True)
    os._exit(0)  # A thread may be stuck in Ray, which ends our actors once we are gone.


if __name__ == "__main__":
    asyncio.run(_main(sys.argv[1]))
