"""Arguments and options that several commands take."""

import os
from pathlib import Path
from typing import Annotated, TypeVar

from typer import Argument, Option

Given = TypeVar("Given", Path, Path | None)

Task = Annotated[str, Argument(metavar="TASK", help="A bundled task, a folder or a YAML file.")]
Run = Annotated[Path, Argument(metavar="RUN", help="A run's folder.")]
Overrides = Annotated[
    list[str] | None,
    Argument(metavar="[KEY=VALUE]...", help="Settings by dotted path, as in budget.commits=30."),
]
Model = Annotated[
    str | None, Option(metavar="NAME", help="anthropic/MODEL, openai/MODEL or offline.")
]
Preset = Annotated[
    str | None, Option(metavar="NAME", help="Settings to apply: a name or a YAML file.")
]
Json = Annotated[bool, Option("--json", help="Print one JSON object on standard output.")]
Trust = Annotated[
    bool, Option("--trust", help="Allow the file's settings that reach past the sandbox.")
]


def expanded(path: Given) -> Given:
    """A shell leaves the tilde of `--out=~/x` as it is, and a folder named `~` is a trap."""
    return path and Path(os.path.expanduser(path))


def with_model(model: str | None, overrides: list[str] | None) -> list[str]:
    return [*([f"model.name={model}"] if model else []), *(overrides or [])]
