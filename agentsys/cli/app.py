"""The commands and their options. Each imports what it needs when it runs, so all start fast."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from atoll.agentsys.cli.errors import reported

app = typer.Typer(
    help="Improve a program with agents on islands, against an evaluator that they cannot game.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Task = Annotated[str, Argument(metavar="TASK", help="A bundled task, a folder or a YAML file.")]
Run = Annotated[Path, Argument(metavar="RUN", help="A run's folder.")]
Overrides = Annotated[
    list[str] | None,
    Argument(metavar="[KEY=VALUE]...", help="Settings by dotted path, as in budget.commits=30."),
]
Model = Annotated[
    str | None, Option(metavar="NAME", help="anthropic/MODEL, openai/MODEL or offline.")
]
Json = Annotated[bool, Option("--json", help="Print one JSON object on standard output.")]
Trust = Annotated[
    bool, Option("--trust", help="Allow the file's settings that reach past the sandbox.")
]


@app.command()
def run(
    task: Task,
    overrides: Overrides = None,
    model: Model = None,
    preset: Annotated[
        str | None, Option(metavar="NAME", help="Settings to apply: a name or a YAML file.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The run's folder; by default under ./runs.")
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show the settings and the most it can cost; run nothing.")
    ] = False,
    trust: Trust = False,
    as_json: Json = False,
) -> None:
    """Search for a better program."""
    with reported(as_json):
        from atoll.agentsys.cli import loading

        loaded = loading.load(task, _with_model(model, overrides), preset, trust=trust)
        if dry_run:
            from atoll.agentsys.cli.dry_run import show_plan

            show_plan(loaded, as_json=as_json)
        else:
            from atoll.agentsys.cli import searching

            searching.run(loaded, out, as_json=as_json)


@app.command()
def resume(
    run: Run,
    overrides: Overrides = None,
    model: Model = None,
    rescore: Annotated[
        bool, Option("--rescore", help="Adopt a changed evaluator or data; score all commits anew.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Go on with a run, with another budget, model or sandbox if you like."""
    with reported(as_json):
        from atoll.agentsys.cli import searching

        searching.resume(run, _with_model(model, overrides), rescore=rescore, as_json=as_json)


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

        evaluating.evaluate(task, words or [], split, out, trust=trust, as_json=as_json)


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


@app.command()
def compare(
    words: Annotated[
        list[str],
        Argument(
            metavar="STUDY [KEY=VALUE]... | RUN...",
            help="A YAML file or a shipped study (no-analysis, migration, tree, one-shot, cedar), "
            "with usd=, seeds=, tasks= or any setting. Or runs, and folders of runs.",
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

        comparing.compare(comparing.Call(words, model, out, trust, dry_run, as_json))


@app.command()
def tasks(as_json: Json = False) -> None:
    """List the bundled tasks."""
    with reported(as_json):
        from atoll.agentsys.cli.loading import print_tasks

        print_tasks(as_json=as_json)


def _with_model(model: str | None, overrides: list[str] | None) -> list[str]:
    return [*([f"model.name={model}"] if model else []), *(overrides or [])]


def main() -> None:
    app(prog_name="atoll")
