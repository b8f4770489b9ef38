"""From a call's arguments to a task."""

import json
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

from atoll.tasks.importers.packages import usual_packages
from atoll.tasks.loader import IN_NO_FILE, load_task
from atoll.tasks.spec import SpecError
from atoll.tasks.task import Task

Place: TypeAlias = str | os.PathLike[str]

_FILE_NAMES = {"program": "program.py", "evaluator": "evaluate.py"}


def path_of(place: Place) -> Path:
    """No shell has expanded its `~`, and the caller may change folder while a search goes on."""
    return Path(os.path.expanduser(place)).absolute()


@contextmanager
def task_from(
    task: Place | None, settings: Mapping[str, Any], preset: Place | None, trust: bool
) -> Iterator[Task]:
    """With no `task`, the settings are the whole spec, and the task has no folder of its own."""
    if not isinstance(task, str | os.PathLike | None):
        raise SpecError(
            "The first argument names a task. Pass functions as program=... and evaluator=..."
        )
    program = settings.get("program")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve() / "task"
        folder.mkdir()
        (folder / "task.yaml").write_text("{}")
        written = {
            role: path
            for role in _FILE_NAMES
            if (path := written_out(settings.get(role), role, folder, program))
        }
        try:
            loaded = load_task(
                folder if task is None else os.fspath(task),
                plain({**settings, **written}),
                preset=None if preset is None else os.fspath(preset),
                trust=trust,
            )
            if task is None:
                loaded = replace(loaded, name=getattr(program, "__name__", loaded.name))
            yield _apart_from(
                folder, _with_packages(loaded, written.values()), "program" in written
            )
        except SpecError as error:
            text = str(error).replace(str(folder / "task.yaml"), "arguments")
            raise SpecError(text.replace(f"{folder}{os.sep}", "")) from None


def _with_packages(task: Task, written: Iterable[Path]) -> Task:
    """A notebook's functions count on the usual packages, unsaid."""
    usual = sorted(usual_packages({path.name: path.read_bytes() for path in written}))
    if not usual or task.spec.requirements:
        return task
    return replace(task, spec=task.spec.model_copy(update={"requirements": usual}))


def _apart_from(folder: Path, task: Task, holds_program: bool) -> Task:
    """Neither a resume nor a patch may look for a temporary folder."""
    lasting = {key: path for key, path in task.origins.items() if folder not in path.parents}
    task = replace(task, origins=lasting)
    if not holds_program:
        return task
    private = {name: item for name, item in task.private.items() if name != task.spec.program}
    return replace(task, private=private, spec=task.spec.model_copy(update={"program": IN_NO_FILE}))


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
