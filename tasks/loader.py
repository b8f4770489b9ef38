"""From a task's name or path, a preset and overrides to a `Task`. None of the task's code runs."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from atoll.sandbox.interface import Files
from atoll.tasks.consent import Trust, require_consent
from atoll.tasks.folder import JOURNAL, PROGRAM, list_files, read_files, real
from atoll.tasks.gather import gather
from atoll.tasks.ignoring import Ignored
from atoll.tasks.layers import Layer, arguments, command_line, file_layer, own_file
from atoll.tasks.settings import Settings
from atoll.tasks.spec import OFFLINE, Budget, Spec, SpecError
from atoll.tasks.task import Task
from atoll.tasks.wording import spec_error, suggest
from atoll.tasks.yaml_reader import read_yaml

if TYPE_CHECKING:
    from atoll.tasks.importers.recognising import Imported

__all__ = [
    "IN_NO_FILE",
    "REVISABLE",
    "Overrides",
    "bundled_tasks",
    "layer_of",
    "load_layered",
    "load_task",
    "presets",
    "read_program",
    "read_yaml",
    "revise",
    "spec_error",
]

_HERE = Path(__file__).resolve().parent
_SPEC_NAMES = ("task.yaml", "task.yml")
_OFFLINE_BUDGET = {"minutes": 0.5, "commits": None}
REVISABLE = ("budget", "model", "island_models", "judge", "sandbox")
IN_NO_FILE = "<arguments>"
"""The spec's `program`, where Python passed a function or a text."""

Overrides: TypeAlias = Sequence[str] | Mapping[str, Any]
"""Words of the form `key=value`, or values by dotted key."""


def bundled_tasks() -> dict[str, Path]:
    """Atoll's own tasks, then those that installed packages supply."""
    own = _own_tasks()
    others = {name: path for name, path in _installed().items() if path and name not in own}
    return own | dict(sorted(others.items()))


def presets() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_HERE.glob("presets/*.yaml"))}


def load_task(
    task: str | Path,
    overrides: Overrides = (),
    *,
    preset: str | None = None,
    trust: Trust = False,
) -> Task:
    """Read a bundled task, a folder or a YAML file; lay the preset over it, then the overrides."""
    named = [] if preset is None else [file_layer(_find_preset(preset))]
    return load_layered(task, [*named, layer_of(overrides)], trust)


def load_layered(task: str | Path, layers: Sequence[Layer], trust: Trust) -> Task:
    """Each layer keeps the file that it came from, which decides whether it needs consent."""
    name, source = _find_task(task, layers)
    if isinstance(source, Path):
        return _load(name, source, [file_layer(own_file(source)), *layers], trust)[0]
    from atoll.tasks.importers.adapting import adapt

    loaded, settings = _load(name, source.file, [*source.layers, *layers], trust)
    return adapt(loaded, source, settings)


def _load(name: str, source: Path, layers: Sequence[Layer], trust: Trust) -> tuple[Task, Settings]:
    settings = Settings()
    for layer in layers:
        settings.lay(layer)
    spec = _anchor_programs(settings.spec(), settings)
    budgeted = any(settings.is_set("budget", key) for key in ("commits", "minutes", "tokens"))
    if _is_offline(spec) and not budgeted:
        spec = _with(spec, "budget", **_OFFLINE_BUDGET)
    loaded = gather(name, source, spec, settings)
    require_consent(spec, settings, trust)
    return loaded, settings


def revise(spec: Spec, overrides: Overrides, *, commits_made: int | None = None) -> Spec:
    """Change the budget, the models or the sandbox of a run that is to be resumed.

    A run that had `offline`'s half minute loses it when given commits or an LLM. With an LLM and no
    new budget it gets the default number of commits on top of `commits_made`, if that is known.
    """
    layer = layer_of(overrides)
    settings = Settings(spec.model_dump(mode="json"))
    settings.lay(layer)
    revised = _anchor_programs(settings.spec(), settings)
    for key, _ in layer.settings:
        if key[0] not in REVISABLE:
            raise layer.error(
                key, f"a run keeps this for life. Only {', '.join(REVISABLE)} can change."
            )
    timed_by_default = _is_offline(spec) and _with(spec, "budget", **_OFFLINE_BUDGET) == spec
    if not timed_by_default or layer.sets("budget", "minutes"):
        return revised
    if layer.sets("budget", "commits"):
        return _with(revised, "budget", minutes=None)
    if _is_offline(revised):
        return revised
    if commits_made is None or layer.sets("budget", "tokens"):
        return _with(revised, "budget", minutes=None)
    return _with(revised, "budget", minutes=None, commits=commits_made + (Budget().commits or 0))


def read_program(task: Task, path: Path) -> Files:
    """Read a file or a folder to stand in for the task's starting program."""
    if os.path.isfile(path):
        if task.main_file is None:
            raise SpecError(f"{path}: the program of {task.name} is a folder. Name a folder.")
        return read_files({task.main_file: path}, PROGRAM, path)
    if not os.path.isdir(path):
        raise SpecError(f"{path}: no such file or folder.")
    if os.path.exists(path / JOURNAL):
        raise SpecError(f"{path} is a run. Its winning program is {path / 'best'}.")
    if task.source.is_relative_to(real(path)):
        raise SpecError(f"{path} holds the task's hidden files. Name the program alone.")
    is_winner = os.path.exists(real(path).parent / JOURNAL) and real(path).name == "best"
    ignored = None if is_winner else Ignored(path, task.source.parent)
    files = read_files(list_files(path, PROGRAM, ignored=ignored), PROGRAM, path)
    if not files or (task.main_file and task.main_file not in files):
        raise SpecError(f"{path} holds no {task.main_file or 'files'}. Name the program itself.")
    return files


def layer_of(overrides: Overrides) -> Layer:
    return arguments(overrides) if isinstance(overrides, Mapping) else command_line(overrides)


def _find_task(task: str | Path, layers: Sequence[Layer]) -> tuple[str, "Path | Imported"]:
    """Return its name, and its spec or another tool's settings. A path comes before a name."""
    path, name = Path(os.path.expanduser(task)), str(task).replace("_", "-")
    if str(task) and (found := _task_at(path, layers)):
        return found
    if name in (own := _own_tasks()):
        return name, own[name]
    installed = _installed()
    if name in installed:
        if (place := installed[name]) is None or (found := _task_at(place, layers)) is None:
            raise SpecError(f"{task} is an installed package's task, but its files are missing.")
        return name, found[1]
    if os.path.exists(path / JOURNAL):
        raise SpecError(f"{path} is a run, not a task. Resume it, or name its task.")
    if os.path.exists(path / "task.yaml.txt"):  # as Notepad saves it, and Explorer hides it
        raise SpecError(f"{path} holds task.yaml.txt. Rename it to task.yaml.")
    if os.path.isdir(path):
        raise SpecError(
            f"{path} holds no task.yaml. Name a task's folder or its YAML file. "
            "For another tool's files under unusual names, add program=PATH evaluator=PATH."
        )
    choices = suggest(str(task), [*own, *installed])
    raise SpecError(f"{str(task)!r} is no file, folder or bundled task. {choices}".strip())


def _task_at(path: Path, layers: Sequence[Layer]) -> tuple[str, "Path | Imported"] | None:
    if not os.path.exists(path):
        return None
    source = _spec_in(path)
    if source.name in _SPEC_NAMES and not os.path.isdir(source):
        folder = real(source.parent)
        is_bundled = folder.parent == _HERE / "bundled"
        return folder.name.replace("_", "-") if is_bundled else folder.name, source
    if path.suffix == ".py" and not os.path.isdir(path):
        raise SpecError(
            f"{path} is a program. Name a task's folder or its YAML file, as in `{path.parent}`."
        )
    from atoll.tasks.importers.recognising import recognise

    if imported := recognise(path, layers):
        return real(imported.file.parent).name, imported
    return None if os.path.isdir(path) else (path.stem, path)


def _spec_in(path: Path) -> Path:
    """A folder's task.yaml, or else the path itself."""
    specs = (path / name for name in _SPEC_NAMES)
    return next((spec for spec in specs if os.path.exists(spec) and not os.path.isdir(spec)), path)


def _own_tasks() -> dict[str, Path]:
    specs = sorted(_HERE.glob("bundled/*/task.yaml"))
    return {spec.parent.name.replace("_", "-"): spec for spec in specs}


def _installed() -> dict[str, Path | None]:
    from atoll.tasks.importers.installed import installed_tasks  # reads every package's metadata

    folders = installed_tasks().items()
    return {name.replace("_", "-"): folder and _spec_in(folder) for name, folder in folders}


def _find_preset(preset: str) -> Path:
    shipped = presets()
    if preset in shipped:
        return shipped[preset]
    if os.path.exists(path := os.path.expanduser(preset)):
        return Path(path)
    raise SpecError(f"preset: {preset!r} is no file or preset. {suggest(preset, shipped)}")


def _anchor_programs(spec: Spec, settings: Settings) -> Spec:
    """Make the paths of an interpreter and a policy absolute, so that a run resumes anywhere."""
    python, policy = spec.sandbox.python or "", spec.search.policy
    paths = [
        ("sandbox", "python", python, "/" in python),
        ("search", "policy", policy, "/" in policy or policy.partition(":")[0].endswith(".py")),
    ]
    for section, key, text, is_path in paths:
        if is_path:
            path = settings.origin(section, key).folder / os.path.expanduser(text)
            spec = _with(spec, section, **{key: os.path.normpath(path)})
    return spec


def _is_offline(spec: Spec) -> bool:
    models = [*(spec.island_models or [spec.model]), spec.judge]
    return all(model.name == OFFLINE for model in models if model)


def _with(spec: Spec, section: str, **changes: Any) -> Spec:
    return spec.model_copy(update={section: getattr(spec, section).model_copy(update=changes)})
