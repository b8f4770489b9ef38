"""Commands that run programs and spend a budget."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from atoll.agentsys.cli.commands.options import (
    Json,
    Model,
    Overrides,
    Preset,
    Run,
    Task,
    Trust,
    expanded,
    with_model,
)
from atoll.agentsys.cli.errors import reported

app = Typer()


@app.command()
def run(
    task: Task,
    overrides: Overrides = None,
    model: Model = None,
    preset: Preset = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The run's folder; by default under ./runs.")
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show the settings and the most it can cost; ask no model.")
    ] = False,
    trust: Trust = False,
    as_json: Json = False,
) -> None:
    """Search for a better program."""
    with reported(as_json):
        from atoll.agentsys.cli import loading

        loaded = loading.load(task, with_model(model, overrides), preset, trust=trust)
        if dry_run:
            from atoll.agentsys.cli.dry_run import show_plan

            show_plan(loaded, as_json=as_json)
        else:
            from atoll.agentsys.cli import searching

            searching.run(loaded, expanded(out), as_json=as_json)


@app.command()
def resume(
    run: Run,
    overrides: Overrides = None,
    model: Model = None,
    rescore: Annotated[
        bool, Option("--rescore", help="Adopt a changed evaluator or data; score all commits anew.")
    ] = False,
    trust: Trust = False,
    as_json: Json = False,
) -> None:
    """Go on with a run, with another budget, model or sandbox if you like."""
    with reported(as_json):
        from atoll.agentsys.cli import searching

        words = with_model(model, overrides)
        searching.resume(run, words, rescore=rescore, trust=trust, as_json=as_json)


@app.command()
def say(
    run: Run,
    text: Annotated[str, Argument(metavar="TEXT", help="The hint.")],
    island: Annotated[int | None, Option(metavar="N", help="Tell this island alone.")] = None,
) -> None:
    """Hand a hint to the agents of a run."""
    with reported():
        from atoll.agentsys.journal.hints import leave_hint

        leave_hint(run, text, island)
        print(f"{'Every island' if island is None else f'Island {island}'} will hear it next.")


@app.command("eval")
def evaluate(
    task: Task,
    words: Annotated[
        list[str] | None,
        Argument(metavar="[PROGRAM] [KEY=VALUE]...", help="By default, the starting program."),
    ] = None,
    split: Annotated[str, Option(metavar="NAME", help="One of the task's splits.")] = "search",
    out: Annotated[Path | None, Option(metavar="DIR", help="Where to put artifacts.")] = None,
    trust: Trust = False,
    as_json: Json = False,
) -> None:
    """Score one program, in the sandbox."""
    with reported(as_json):
        from atoll.agentsys.cli import evaluating

        evaluating.evaluate(task, words or [], split, expanded(out), trust=trust, as_json=as_json)
