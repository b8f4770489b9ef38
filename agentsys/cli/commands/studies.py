"""The command that compares settings."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from atoll.agentsys.cli.commands.options import Json, Model, Trust, expanded
from atoll.agentsys.cli.errors import reported

app = Typer()


@app.command()
def compare(
    words: Annotated[
        list[str],
        Argument(
            metavar="STUDY [KEY=VALUE]... | RUN...",
            help="A YAML file or a shipped study (no-analysis, migration, tree, one-shot, cedar, "
            "gif-actions, programming), with usd=, seeds=, tasks= or any setting. "
            "Or runs, and folders of runs.",
        ),
    ],
    model: Model = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Where results go; by default under ./runs.")
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show the runs and the most they can cost; run nothing.")
    ] = False,
    trust: Trust = False,
    as_json: Json = False,
) -> None:
    """Find out which settings work better: run a study, or compare finished runs."""
    with reported(as_json):
        from atoll.agentsys.cli import comparing

        comparing.compare(comparing.Call(words, model, expanded(out), trust, dry_run, as_json))
