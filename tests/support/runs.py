"""Driving the `atoll` command, and scripted agents for it to talk to."""

import json
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import count
from typing import NamedTuple

from typer.testing import CliRunner

from atoll.agentsys.cli.app import app
from tests.support.model_server import ModelServer, Say

NATIVE = "sandbox.kind=native"
PRICED = ["model.price={input: 3, cached_input: 0.3, output: 15}", "model.context_tokens=200000"]


def atoll(*words):
    """Run a command in this process. A traceback fails the test."""
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


def summary_of(*words, status=0):
    result = atoll(*words, "--json")
    assert result.exit_code == status, result.output
    return json.loads(result.stdout, parse_constant=_not_strict)


def _not_strict(constant):
    raise AssertionError(f"{constant} is not JSON")


def events_of(run, *types):
    events = map(json.loads, atoll("log", run, "--jsonl").stdout.splitlines())
    return [event for event in events if not types or event["type"] in types]


@contextmanager
def atoll_process(*words, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, **options}
    command = [sys.executable, "-m", "atoll.agentsys.cli", *map(str, words)]
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.005)


class Searched(NamedTuple):
    summary: dict
    server: ModelServer
    run: object

    def results(self):
        """Every tool result, in order."""
        return [event["message"]["text"] for event in events_of(self.run, "tool_result")]

    def everything_sent(self):
        return json.dumps([seen.body for seen in self.server.requests])


def search(task, script, *overrides, protocol="chat", status=0, **server_options):
    """Run a task's folder against a script, by default on one island that always goes on."""
    run = task.parent / f"run-{len(list(task.parent.iterdir()))}"
    defaults = [
        NATIVE,
        "search.islands=1",
        "search.policy=round-robin",
        "model.context_tokens=32000",
    ]
    with ModelServer(script, **server_options) as server:
        words = [*defaults, *server.overrides(protocol), *overrides]
        summary = summary_of("run", task, "--out", run, *words, status=status)
    assert server.rejections == []
    return Searched(summary, server, run)


def returning(value):
    return f"def f(x):\n    return {value}\n"


def submit(program, message="try", **options):
    """A reply that writes the program and commits it."""
    write = ("write", {"path": "program.py", "content": program})
    return Say(calls=[write, ("commit", {"message": message})], **options)


def climber(analyses=0, code="print('measured')", **options):
    """An agent whose every commit is new, and better than all before it."""
    serials = count(2)

    def script(seen):
        if "lab notebook" in seen.messages[-1].text and "no tool call" in seen.messages[-1].text:
            return Say(f"Notebook {next(serials)}: larger is better.")
        if analyses_since_commit(seen) < analyses:
            return Say(calls=[("run_analysis", {"code": code})], **options)
        serial = next(serials)
        return submit(returning(serial), f"idea {serial}", **options)

    return script


def analyses_since_commit(seen):
    names = [call.name for message in seen.messages for call in message.calls]
    return names[::-1].index("commit") if "commit" in names else len(names)
