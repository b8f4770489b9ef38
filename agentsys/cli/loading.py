"""Tasks on the command line: loading one with its user's consent, and listing the bundled ones."""

import sys
from collections.abc import Sequence
from pathlib import Path

import typer

from atoll.agentsys.cli.terminal import inert, print_json
from atoll.tasks.loader import bundled_tasks, load_task
from atoll.tasks.spec import SpecError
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
    summaries = {name: _summary(path) for name, path in bundled_tasks().items()}
    if as_json:
        print_json({"tasks": [{"name": name, "summary": text} for name, text in summaries.items()]})
        return
    width = max(map(len, summaries))
    for name, text in summaries.items():
        print(inert(f"{name:{width}}  {text}"))


def _summary(path: Path) -> str:
    """Nothing of the task runs, so it needs no consent. It may be another package's, and broken."""
    try:
        text = load_task(path, trust=True).description
    except SpecError as error:
        text = f"cannot be loaded: {error}"
    return text.strip().partition("\n")[0]
