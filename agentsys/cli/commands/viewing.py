"""Commands that show a run in the browser."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from atoll.agentsys.cli.commands.options import Run, expanded
from atoll.agentsys.cli.errors import reported

app = Typer()


@app.command()
def view(
    path: Annotated[Path, Argument(metavar="[PATH]", help="A run, or a folder of runs.")] = Path(
        "runs"
    ),
    port: Annotated[
        int | None,
        Option(min=0, max=65535, help="By default 7470, or any free one if it is taken."),
    ] = None,
    host: Annotated[
        str, Option(help="The address to listen on: 0.0.0.0 inside a container.")
    ] = "127.0.0.1",
    browser: Annotated[bool, Option(help="Open the page in a browser.")] = True,
) -> None:
    """Show runs in the browser, live while they go on."""
    with reported():
        from atoll.agentsys.cli.viewing import view_runs

        view_runs(path, host, port, browser=browser)


@app.command()
def report(
    run: Run, out: Annotated[Path, Option("--out", "-o", metavar="FILE", help="The file to write.")]
) -> None:
    """Write a run as one HTML file, to send to a colleague."""
    with reported():
        from atoll.agentsys.cli.viewing import write_report

        write_report(run, expanded(out))
