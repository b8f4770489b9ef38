"""Commands that print a run's journal."""

from typing import Annotated

from typer import Option, Typer

from atoll.agentsys.cli.commands.options import Json, Run
from atoll.agentsys.cli.errors import reported

app = Typer()


@app.command()
def show(run: Run, as_json: Json = False) -> None:
    """Summarise a run, finished or not."""
    with reported(as_json):
        from atoll.agentsys.cli.summary import print_summary
        from atoll.agentsys.journal.summary import read_summary

        print_summary(read_summary(run), as_json=as_json)


@app.command()
def log(
    run: Run, jsonl: Annotated[bool, Option("--jsonl", help="One JSON event a line.")] = False
) -> None:
    """Print everything that happened in a run."""
    with reported():
        from atoll.agentsys.cli.log import print_log

        print_log(run, jsonl=jsonl)
