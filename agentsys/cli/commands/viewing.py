"""Commands that show a run in the browser."""

from typer import Typer

app = Typer()
