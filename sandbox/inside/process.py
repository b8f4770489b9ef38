"""Runs one job's process, watches it, and ends all that it started."""

import asyncio
import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress

from atoll.sandbox.inside import cell
from atoll.sandbox.inside.clock import Clock
from atoll.sandbox.inside.facility import Facility
from atoll.sandbox.inside.folders import Area, Shared, remove_tree
from atoll.sandbox.inside.trees import Tree
from atoll.sandbox.inside.usage import Meter, live_threads
from atoll.sandbox.interface import Compartment, Files, Limits, Plain

_ROUND_SECONDS = 0.025
_ROUNDS_PER_LOOK = 4
_SIGNAL_NAMES = {number.value: number.name for number in signal.Signals}


class Process:
    def __init__(
        self,
        facility: Facility,
        order: Plain,
        shared: Shared,
        clock: Clock,
        on_request: Callable[[bytes], None] | None = None,
    ) -> None:
        self.limits = Limits(*order["limits"])
        self.value: bytes | None = None
        self.files: Files | None = None
        self.ending: Plain = None
        self._facility, self._order, self._shared, self._clock = facility, order, shared, clock
        self._on_request = on_request
        self._is_evaluator = order["compartment"] == Compartment.EVALUATOR
        self._loop = asyncio.get_running_loop()
        self._has_started = False
        self._is_stopped = False
        self._exceeded: str | None = None
        self._running: tuple[int, asyncio.Future[int], Tree] | None = None
        self._looking: asyncio.Task[None] | None = None
        self._next_round: asyncio.TimerHandle | None = None
        server = facility.server(order["compartment"], order["lean"])
        self._child = child = server.take_child(order["entry"].partition(":")[0])
        self.control, self.channel, self._output = child.control, child.channel, child.output

    def stop(self, exceeded: str | None = None) -> None:
        if not self._is_stopped:
            self._is_stopped, self._exceeded = True, exceeded
        if self._running is not None:
            pid, exited, tree = self._running
            if not exited.done():
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)  # It may not have joined its tree yet.
            tree.kill()

    async def run(self) -> None:
        """Sets `ending`, `value` and `files`."""
        facility, began = self._facility, self._clock.seconds()
        with facility.user() as user:
            area = Area(facility.root, self._order["files"], user)
            area.link(self._shared, private=self._is_evaluator)
            meter = Meter(area.path, self.limits)
            pid, exited = await self._child.forked
            with facility.tree(pid, user, area.path) as tree:
                self._running = pid, exited, tree
                await self._watch(self._brief(area, user), meter, exited, tree)
                self._running = None
            seconds = self._clock.seconds() - began
            self._read_the_rest()
            facility.require_room_to_share()
            if not self._exceeded and meter.left_too_much():
                self._exceeded = "disk_mb"
            self.files = area.collect() if self._order["collect"] else None
            remove_tree(area.path)
        self.ending = self._describe(exited.result(), seconds)

    def _brief(self, area: Area, user: int | None) -> Plain:
        return {
            **{key: self._order[key] for key in ("entry", "argument", "limits")},
            "work": area.work,
            "home": area.home,
            "user": user,
            "public": self._shared.public,
            "private": self._shared.private if self._is_evaluator else None,
        }

    async def _watch(
        self, brief: Plain, meter: Meter, exited: asyncio.Future[int], tree: Tree
    ) -> None:
        self._loop.add_reader(self._output.descriptor, self._read_output)
        self._loop.add_reader(self.control.link.fileno(), self._read_control)
        if self._is_stopped or self._clock.seconds() > self.limits.seconds:
            self.stop("seconds")  # An earlier reason stands.
        self.control.send(brief)
        self._next_round = self._loop.call_later(_ROUND_SECONDS, self._round, meter, tree, 1)
        await exited
        self._next_round.cancel()
        if self._looking is not None:
            self._looking.cancel()
        tree.kill()
        while tree.is_alive():
            await asyncio.sleep(0.001)
            tree.kill()

    def _round(self, meter: Meter, tree: Tree, number: int) -> None:
        began = time.thread_time()
        self._facility.require_room_to_share()
        if self._clock.seconds() > self.limits.seconds:
            self.stop("seconds")
        elif not self._is_stopped:
            self._check(meter, tree.members(), is_due=number % _ROUNDS_PER_LOOK == 0)
        # All jobs keep one beat, and so share a waking and a census.
        beat, now = _ROUND_SECONDS * (4 if self._clock.is_paused else 1), self._loop.time()
        due = max((now // beat + 1) * beat, now + 2 * (time.thread_time() - began))
        self._next_round = self._loop.call_at(due, self._round, meter, tree, number + 1)

    def _check(self, meter: Meter, members: list[int], *, is_due: bool) -> None:
        if len(members) > self.limits.processes:
            self.stop("processes")  # At once, since a fork bomb grows while it is measured.
            return
        threads, count = live_threads(members)
        is_free = self._looking is None or self._looking.done()
        if count > self.limits.processes:
            self.stop("processes")
        elif is_free and (is_due or meter.seems_heavy(threads)):
            self._looking = self._facility.keep(self._loop.create_task(self._look(meter, threads)))

    async def _look(self, meter: Meter, threads: list[int]) -> None:
        """On a thread, so that time and processes are still counted while it waits."""
        if limit := await asyncio.to_thread(meter.exceeded, threads):
            self.stop(limit)

    def _read_output(self) -> bool:
        has_more = self._output.read()
        is_flood = self._output.size > self.limits.output_mb << 20
        if is_flood:
            self.stop("output_mb")
            self._loop.remove_reader(self._output.descriptor)
        return has_more and not is_flood

    def _read_control(self) -> bool:
        has_more = self.control.read()
        if all(map(self._accept, self.control.messages())):
            return has_more
        self.stop("output_mb")
        self._loop.remove_reader(self.control.link.fileno())
        return False

    def _accept(self, message: bytes | None) -> bool:
        """False if the job says more than it may."""
        if message is None:
            return False
        if message == cell.STARTED and not self._has_started:
            self._has_started = True
        elif message.startswith(cell.RETURNED) and self.value is None:
            self.value = message[1:]
        elif self._on_request is not None:
            self._on_request(message)
        else:
            return False
        return True

    def _read_the_rest(self) -> None:
        while self._read_output():
            pass
        while self._read_control():
            pass
        self._loop.remove_reader(self._output.descriptor)
        self._child.close()

    def _describe(self, code: int, seconds: float) -> Plain:
        """The fields of an `Ending`."""
        output = self._output.text()
        if not (self._has_started or self._is_stopped):
            raise RuntimeError(f"a job ended with {code} before it had started:\n{output}")
        if code >= 0:
            return self._exceeded, None, code, output, seconds
        was_ours = self._is_stopped and code == -signal.SIGKILL
        name = None if was_ours else _SIGNAL_NAMES.get(-code, f"SIG{-code}")
        return self._exceeded, name, None, output, seconds
