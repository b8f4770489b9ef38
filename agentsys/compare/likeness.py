"""Whether two runs were scored alike, and whether they searched alike."""

from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from atoll.agentsys.journal.events import TaskCopy
from atoll.agentsys.journal.store import content_hash, fingerprint, manifest_of, short_name
from atoll.tasks.task import Task

_SCORING = ("objective.metric", "objective.goal", "splits", "evaluator", "harness")
_BYSTANDERS = ("README*", "*.log", "nohup.out")


def copy_of(task: Task) -> TaskCopy:
    """A task as a journal would hold it."""
    parts = {name: manifest_of(getattr(task, name)) for name in ("program", "public", "private")}
    return TaskCopy(
        name=task.name,
        source=str(task.source),
        spec=task.spec,
        description=task.description,
        main_file=task.main_file,
        origins={name: str(path) for name, path in task.origins.items()},
        **parts,
    )


def settings_of(task: TaskCopy) -> dict[str, Any]:
    """By dotted key, less the seed. Texts and files count by their content, not by their place."""
    spec = task.spec.model_dump(mode="json", exclude={"description_file": True, "search": {"seed"}})
    spec["description"] = short_name(content_hash(task.description.encode(errors="replace")))
    spec["program"] = short_name(fingerprint(task.program))
    spec["public"] = short_name(fingerprint(task.public))
    return dict(_flat("", spec))


def differing(*settings: Mapping[str, Any]) -> list[str]:
    keys = dict.fromkeys(key for one in settings for key in one)
    return [key for key in keys if any(one.get(key) != settings[0].get(key) for one in settings)]


def scoring_differences(one: TaskCopy, other: TaskCopy, *, with_params: bool = True) -> list[str]:
    """The keys and files for which a score in one means something else than in the other."""
    keys = [
        key
        for key in differing(settings_of(one), settings_of(other))
        if key in _SCORING or (with_params and key.startswith("params."))
    ]
    return keys or [
        name
        for name in differing(one.private, other.private)
        if _bears_on_scores(name, one) and _bears_on_scores(name, other)
        # A file that appears beside an unchanged evaluator is a stray; in a folder it may be data.
        if "/" in name or (name in one.private and name in other.private)
    ]


def _bears_on_scores(name: str, task: TaskCopy) -> bool:
    read_once = (Path(task.source).name, task.spec.program, task.spec.description_file)
    return not (
        any(Path(name).is_relative_to(path) for path in read_once if path)
        or any(fnmatchcase(name, pattern) for pattern in _BYSTANDERS)
    )


def _flat(prefix: str, section: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in section.items():
        # An axis without a range is None, which must not pass for no axis.
        if isinstance(value, dict) and name != "features":
            yield from _flat(f"{prefix}{name}.", value)
        else:
            yield f"{prefix}{name}", value
