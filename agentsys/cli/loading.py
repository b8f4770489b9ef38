"""Tasks on the command line: loading one with its user's consent, and listing the bundled ones."""

import sys
from collections.abc import Sequence
from pathlib import Path

import typer

from atoll.agentsys.cli.terminal import inert, print_json
from atoll.tasks.loader import bundled_tasks, load_task
from atoll.tasks.task import Task


def load(task: str, overrides: Sequence[str], preset: str | None = None, *, trust: bool) -> Task:
    return load_task(task, overrides, preset=preset, trust=trust or ask_consent)


def ask_consent(file: Path, settings: Sequence[str]) -> bool:
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        return False
    listed = "".join(f"\n  {setting}" for setting in settings)
    print(inert(f"{file} has settings that reach past the sandbox:{listed}"), file=sys.stderr)
    return typer.confirm("Allow them, now and whenever this file sets them?", err=True)


def print_tasks(*, as_json: bool) -> None:
    summaries = {
        name: load_task(path).description.strip().partition("\n")[0]
        for name, path in bundled_tasks().items()
    }
    if as_json:
        print_json({"tasks": [{"name": name, "summary": text} for name, text in summaries.items()]})
        return
    width = max(map(len, summaries))
    for name, text in summaries.items():
        print(f"{name:{width}}  {text}")
