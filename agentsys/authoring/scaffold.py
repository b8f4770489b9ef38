"""A small working task, for its author to edit into their own."""

import os
from pathlib import Path

from atoll.agentsys.journal.folder import writing_to
from atoll.tasks import schema
from atoll.tasks.folder import TASK, list_files, read_files
from atoll.tasks.spec import SpecError
from atoll.tasks.wording import suggest

TEMPLATES = Path(schema.__file__).resolve().with_name("templates")


def templates() -> list[str]:
    return sorted(spec.parent.name for spec in TEMPLATES.glob("*/task.yaml"))


def scaffold(folder: Path, template: str = "function") -> list[str]:
    """Write the task into a new or empty folder, and return its files' names."""
    if template not in templates():
        raise SpecError(f"There is no template {template!r}. {suggest(template, templates())}")
    files = read_files(list_files(TEMPLATES / template, TASK), TASK, TEMPLATES)
    pointer = f"# yaml-language-server: $schema=./{schema.FILE_NAME}\n"
    files["task.yaml"] = pointer.encode() + files["task.yaml"]
    files[schema.FILE_NAME] = schema.as_text().encode()
    with writing_to(folder):
        _refuse_occupied(folder)
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with (folder / name).open("xb") as file:
                file.write(content)
    return sorted(files)


def _refuse_occupied(folder: Path) -> None:
    if os.path.lexists(folder) and any(not name.startswith(".") for name in os.listdir(folder)):
        raise SpecError(
            f"{folder} is not empty. A task needs a folder of its own, as all of it is copied "
            "into each run. Name a new one."
        )
