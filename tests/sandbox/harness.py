"""Describes sandboxes and jobs in few words."""

import asyncio
import os
import time
from dataclasses import dataclass, replace
from pathlib import Path
from textwrap import dedent

import psutil

from atoll.sandbox.inside import landlock
from atoll.sandbox.interface import Compartment, Job, Limits, Setup
from tests.support.sandboxes import DOCKER_IMAGE

ANALYSIS, CANDIDATE, EVALUATOR = Compartment
NOBODY = 65534
CODE = {"entries.py": Path(__file__).with_name("entries.py").read_bytes()}
LIMITS = Limits(seconds=60, memory_mb=1024)


@dataclass(frozen=True)
class Venue:
    """A kind of sandbox, the user that it runs as, and the Landlock that it finds."""

    kind: str
    python: str | None = None
    user: int | None = None
    landlock_abi: str | None = None

    def setup(self, **changes):
        code = dict(CODE)
        if self.landlock_abi is not None:
            older = f"\nabi = lambda: {self.landlock_abi}\n".encode()
            code["atoll/sandbox/inside/landlock.py"] = Path(landlock.__file__).read_bytes() + older
        setup = Setup(self.kind, code, image=DOCKER_IMAGE, python=self.python, slots=4)
        return replace(setup, **changes)

    def give(self, path):
        """Make a test's own file or folder belong to the user that the sandbox runs as."""
        if self.user is not None:
            os.chown(path, self.user, self.user)
        return path


def job(source, compartment=ANALYSIS, *, inputs=None, limits=None, **fields):
    argument = (dedent(source), inputs or {})
    return Job(compartment, "entries:script", argument, replace(LIMITS, **limits or {}), **fields)


def evaluation(source, candidate, *, candidate_limits=None, inputs=None, **fields):
    child = job(candidate, CANDIDATE, limits=candidate_limits, inputs=inputs)
    return job(source, EVALUATOR, candidate=child, inputs=inputs, **fields)


async def value_of(sandbox, source, compartment=ANALYSIS, **inputs):
    return returned(await sandbox.run(job(source, compartment, inputs=inputs)))


def returned(result):
    assert (result.ending.exit_code, result.ending.exceeded) == (0, None), result.ending
    return result.value


async def until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never held"
        await asyncio.sleep(0.02)


def sleepers(mark):
    """The running `sleep` commands that a test marked with a duration of its own."""
    found = psutil.process_iter(["cmdline"])
    return [process for process in found if process.info["cmdline"] == ["sleep", mark]]


def new_mark():
    return f"90.{int.from_bytes(os.urandom(6))}"
