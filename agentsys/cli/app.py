"""The `atoll` command."""

import typer

from atoll.agentsys.cli.commands import auditing, authoring, reading, search, studies, viewing

app = typer.Typer(
    help="Improve a program with agents on islands, against an evaluator that they cannot game.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

for group in (search, reading, auditing, viewing, studies, authoring):
    app.add_typer(group.app)


def main() -> None:
    app(prog_name="atoll")
