"""From a call's arguments to a task."""

import json
import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

from atoll.tasks.loader import load_task
from atoll.tasks.spec import SpecError
from atoll.tasks.task import Task

Place: TypeAlias = str | os.PathLike[str]

_FILE_NAMES = {"program": "program.py", "evaluator": "evaluate.py"}


@contextmanager
def task_from(
    task: Place | None, settings: Mapping[str, Any], preset: Place | None, trust: bool
) -> Iterator[Task]:
    """With no `task`, the settings are the whole spec, and the task has no folder of its own."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve() / "task"
        folder.mkdir()
        (folder / "task.yaml").write_text("{}")
        written = {
            role: path
            for role in _FILE_NAMES
            if (path := written_out(settings.get(role), role, folder, settings.get("program")))
        }
        loaded = load_task(
            folder if task is None else os.fspath(task),
            plain({**settings, **written}),
            preset=None if preset is None else os.fspath(preset),
            trust=trust,
        )
        # A later resume must not look for changes in a temporary folder.
        lasting = {key: path for key, path in loaded.origins.items() if folder not in path.parents}
        yield replace(loaded, origins=lasting)


def written_out(code: object, role: str, folder: Path, program: object = None) -> Path | None:
    """Put a function or a source text in a file. None for anything else, such as a path."""
    if callable(code):
        from atoll.agentsys.api.transcribing import transcribe

        judging = role == "evaluator"
        text = transcribe(code, role, off_limits=program if judging else None)
        if judging and (name := getattr(code, "__name__", "")) != "evaluate":
            text += f"\n\nevaluate = {name}\n"
    elif isinstance(code, str) and "\n" in code:
        text = code
    else:
        return None
    path = folder / _FILE_NAMES[role]
    path.write_text(text, "utf-8")
    return path


def plain(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings as a YAML file would hold them. `model` may be just a name."""
    named = {"model.name" if (k, type(v)) == ("model", str) else k: v for k, v in settings.items()}
    return {name: _plain(name, value) for name, value in named.items()}


def _plain(name: str, value: object) -> Any:
    def simpler(item: Any) -> object:
        if isinstance(item, os.PathLike):
            return os.fspath(item)
        if hasattr(item, "tolist"):
            return item.tolist()
        raise TypeError(f"a {type(item).__name__} is no setting")

    try:
        return json.loads(json.dumps(value, default=simpler))
    except (TypeError, ValueError, RecursionError) as error:
        raise SpecError(f"arguments: {name}: {error}.") from None
