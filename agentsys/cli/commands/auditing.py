"""Commands that ask whether a result is real."""

from typer import Typer

app = Typer()
