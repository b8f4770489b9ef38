"""The `atoll` command."""

import gc
import os
import sys
from threading import Timer
from typing import Any

import typer
from typer.core import TyperGroup, TyperOption

from atoll.agentsys.cli.commands import auditing, authoring, reading, search, studies, viewing
from atoll.agentsys.cli.lazy_types import load_types_on_demand

IMPORT_SECONDS = 3


class _Commands(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Typer's help would put <bool> after each flag, as if it took a value."""
        for command in (self, *self.commands.values()):
            for option in command.get_params(ctx):
                if isinstance(option, TyperOption) and option.is_flag:
                    option.metavar = ""
        return super().parse_args(ctx, args)


app = typer.Typer(
    cls=_Commands,
    help="Improve a program with agents on islands, against an evaluator that they cannot game.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

for group in (search, reading, auditing, viewing, studies, authoring):
    app.add_typer(group.app)


def main() -> None:
    # At the usual rate, collections cost a twentieth of a fast search and find next to nothing.
    gc.set_threshold(50_000)
    gc.disable()  # Imports make many objects, and no garbage.
    imports_over = Timer(IMPORT_SECONDS, _resume_collecting)
    imports_over.daemon = True
    imports_over.start()
    load_types_on_demand()
    _open_closed_streams()
    try:
        app(prog_name="atoll")
    finally:
        gc.freeze()  # or the interpreter's exit sweeps every module, for a quarter of a second


def _open_closed_streams() -> None:
    """Or the next files would take their numbers, and the event loop aborts on closing those."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115 - for the life of the process


def _resume_collecting() -> None:
    gc.freeze()
    gc.enable()
