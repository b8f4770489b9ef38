"""Commands for finding and writing tasks."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from atoll.agentsys.cli.commands.options import (
    Json,
    Model,
    Overrides,
    Preset,
    Task,
    Trust,
    with_model,
)
from atoll.agentsys.cli.errors import reported

app = Typer()


@app.command()
def tasks(as_json: Json = False) -> None:
    """List the bundled tasks."""
    with reported(as_json):
        from atoll.agentsys.cli.loading import print_tasks

        print_tasks(as_json=as_json)


@app.command()
def new(
    folder: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder.")],
    template: Annotated[
        str,
        Option(
            metavar="NAME",
            help="function; speedup, which is timed under tests; or command, a program in C.",
        ),
    ] = "function",
) -> None:
    """Write a small working task, to edit into your own."""
    with reported():
        from atoll.agentsys.cli.scaffolding import new_task

        new_task(folder, template)


@app.command()
def check(
    task: Task,
    overrides: Overrides = None,
    model: Model = None,
    preset: Preset = None,
    trust: Trust = False,
    as_json: Json = False,
) -> None:
    """Try a task out, and show what agents will see. It spends nothing."""
    with reported(as_json):
        from atoll.agentsys.cli.checking import check_task
        from atoll.agentsys.cli.loading import load

        check_task(load(task, with_model(model, overrides), preset, trust=trust), as_json=as_json)


@app.command()
def schema() -> None:
    """Print the JSON Schema of task.yaml, for editors."""
    from atoll.tasks.schema import as_text

    print(as_text(), end="")
