"""Decides where and when a job runs, and how long to wait for a cluster with no nodes."""

import asyncio
import logging
from collections import deque

from atoll.sandbox.cluster.remote import RemoteNode
from atoll.sandbox.interface import SandboxError

WAIT_SECONDS = 300.0
"""Time for a machine to be replaced."""

_REASONS_SHOWN = 3
_log = logging.getLogger(__name__)


class Seat:
    """One job's claim on a node, which it gives up while it waits for the host.

    The node's own sandbox has the last word, and queues what does not fit.
    """

    def __init__(self, roster: "Roster", node: RemoteNode, *, alone: bool) -> None:
        self.node = node
        self._roster = roster
        self._count = node.slots if alone else 1
        self._held = False

    def take(self) -> None:
        if not self._held:
            self._held = True
            self.node.load += self._count

    def leave(self) -> None:
        if self._held:
            self._held = False
            self.node.load -= self._count
            self._roster.deal()


class Roster:
    def __init__(self, address: str) -> None:
        self.serving: list[RemoteNode] = []
        self._address = address
        self._opening: set[RemoteNode] = set()
        self._reasons: dict[str, str] = {}
        self._has_served = False
        self._waiting: deque[tuple[bool, asyncio.Future[Seat]]] = deque()
        self._deadline: asyncio.TimerHandle | None = None
        self._fault: str | None = None

    def expect(self, node: RemoteNode) -> None:
        self._opening.add(node)
        self.deal()

    def admit(self, node: RemoteNode) -> None:
        self._opening.remove(node)
        self.serving.append(node)
        self._reasons.pop(node.name, None)
        self._has_served = True
        self.deal()

    def dismiss(self, node: RemoteNode, why: str) -> None:
        if was_serving := node in self.serving:
            self.serving.remove(node)
        self._opening.discard(node)
        if self._fault is None and node.name not in self._reasons:
            self._reasons[node.name] = why
            if self._has_served or self._opening:  # Otherwise the error is about to say it.
                what = "is lost, and its jobs run again" if was_serving else "gets no jobs"
                _log.warning("Node %s %s. %s", node.name, what, _printable(why))
        self.deal()

    def close(self, fault: str) -> None:
        """Refuse every job from now on."""
        self._fault = self._fault or fault
        self.deal()

    async def seat(self, *, alone: bool = False, first: bool = False) -> Seat:
        """Wait for a free slot, first come, first served. Raises SandboxError."""
        turn: asyncio.Future[Seat] = asyncio.get_running_loop().create_future()
        self._waiting.insert(0 if first else len(self._waiting), (alone, turn))
        self.deal()
        try:
            return await turn
        except asyncio.CancelledError:
            if not turn.cancelled() and turn.exception() is None:
                turn.result().leave()
            raise

    def deal(self) -> None:
        if self._fault:
            self._turn_away(self._fault)
        while self._waiting and (node := self._least_busy()):
            alone, turn = self._waiting.popleft()
            if not turn.cancelled():
                seat = Seat(self, node, alone=alone)
                seat.take()
                turn.set_result(seat)
        if self._waiting and not self.serving and not self._opening:
            self._await_a_node()
        elif self._deadline:
            self._deadline.cancel()
            self._deadline = None

    def _least_busy(self) -> RemoteNode | None:
        free = (node for node in self.serving if node.load < node.slots and not node.is_lost)
        return min(free, key=lambda node: node.load / node.slots, default=None)

    def _await_a_node(self) -> None:
        lack = f"The Ray cluster at {self._address} has no node that can run jobs."
        last = list(self._reasons.items())[-_REASONS_SHOWN:]
        reasons = [f"{name}: {why}" for name, why in last]
        if reasons and not self._has_served:
            self._turn_away("\n".join([lack, *reasons]))
        elif self._deadline is None:
            _log.warning("%s Waiting %.0f s for one with a CPU to join.", lack, WAIT_SECONDS)
            fault = "\n".join([f"{lack} None joined in {WAIT_SECONDS:.0f} s.", *reasons])
            loop = asyncio.get_running_loop()
            self._deadline = loop.call_later(WAIT_SECONDS, self._give_up, fault)

    def _give_up(self, fault: str) -> None:
        self._deadline = None
        self._turn_away(fault)

    def _turn_away(self, fault: str) -> None:
        while self._waiting:
            _, turn = self._waiting.popleft()
            if not turn.cancelled():
                turn.set_exception(SandboxError(fault))


def _printable(text: str) -> str:
    """A node's words may quote a stranger's image, and they go to a terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
