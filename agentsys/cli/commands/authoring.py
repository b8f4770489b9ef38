"""Commands for finding and writing tasks."""

from typer import Typer

from atoll.agentsys.cli.commands.options import Json
from atoll.agentsys.cli.errors import reported

app = Typer()


@app.command()
def tasks(as_json: Json = False) -> None:
    """List the bundled tasks."""
    with reported(as_json):
        from atoll.agentsys.cli.loading import print_tasks

        print_tasks(as_json=as_json)
