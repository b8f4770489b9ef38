"""Commands that print a run's journal."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option, Typer

from atoll.agentsys.cli.commands.options import Json, Run, expanded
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
    run: Run,
    island: Annotated[list[int] | None, Option(metavar="N", help="Only this island.")] = None,
    types: Annotated[
        list[str] | None,
        Option("--type", metavar="TYPE", help="Only this type of event, as in commit,reply."),
    ] = None,
    commit: Annotated[
        list[int] | None, Option(metavar="ID", help="Only the turn that made this commit.")
    ] = None,
    seq: Annotated[list[int] | None, Option(metavar="N", help="Only this event.")] = None,
    text: Annotated[
        str, Option("--text", "--grep", metavar="TEXT", help="Only events that hold this text.")
    ] = "",
    follow: Annotated[
        bool, Option("--follow", "-f", help="Keep printing until a live run stops.")
    ] = False,
    jsonl: Annotated[bool, Option("--jsonl", help="One JSON event a line.")] = False,
) -> None:
    """Print what happened in a run. Filters can be repeated and combined."""
    with reported():
        from atoll.agentsys.cli.log import print_log
        from atoll.agentsys.journal.selection import Selection

        named = [name.strip().lower() for names in types or [] for name in names.split(",")]
        selection = Selection(island or [], named, commit or [], seq or [], text)
        print_log(run, selection, follow=follow, jsonl=jsonl)


@app.command()
def export(
    run: Run,
    out: Annotated[Path, Option("--out", "-o", metavar="DIR", help="Where the tables go.")],
    form: Annotated[Literal["csv", "jsonl"], Option("--format", case_sensitive=False)] = "csv",
) -> None:
    """Write a run's commits, analyses, requests and decisions as tables."""
    with reported():
        from atoll.agentsys.cli.terminal import inert
        from atoll.agentsys.journal.exporting import export_tables

        for path in export_tables(run, expanded(out), form):
            print(inert(str(path)))
