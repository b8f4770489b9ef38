"""The pieces that `audit`, `verify` and `replay` print with."""

from collections.abc import Iterable, Sequence

from rich.console import RenderableType
from rich.table import Column, Table
from rich.text import Text

from atoll.agentsys.cli.terminal import console, styled


def show(parts: Iterable[RenderableType]) -> None:
    screen = console()
    for part in parts:
        screen.print(part)


def heading(text: str) -> Text:
    return styled(f"\n{text}", "bold underline")


def table(titles: Sequence[str], rows: Iterable[Sequence[str | Text]]) -> Table:
    """A name on the left, and figures to its right."""
    figures = (Column(title, justify="right", overflow="fold") for title in titles[1:])
    name = Column(titles[0], overflow="fold")
    made = Table(name, *figures, box=None, header_style="dim", padding=(0, 1), pad_edge=False)
    for row in rows:
        made.add_row(*(cell if isinstance(cell, Text) else styled(cell) for cell in row))
    return made
