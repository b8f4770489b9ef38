"""From a study to its runs, each loaded and checked before any of them begins."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path

from atoll.agentsys.compare.cases import Case, cases_of
from atoll.agentsys.compare.files import file_name
from atoll.agentsys.compare.likeness import copy_of, scoring_differences, settings_of
from atoll.agentsys.compare.records import Label
from atoll.agentsys.compare.study import DEFAULT_USD, MAX_RUNS, Study, shipped_studies
from atoll.agentsys.engine.preflight import Cast, check_search
from atoll.agentsys.journal.folder import LOCK_NAME
from atoll.sandbox.names import is_plain_name
from atoll.tasks.consent import Trust, consent_to
from atoll.tasks.folder import real
from atoll.tasks.layers import Layer, file_layer
from atoll.tasks.loader import bundled_tasks, load_layered, presets
from atoll.tasks.shapes import Key, dotted
from atoll.tasks.spec import SpecError
from atoll.tasks.task import Task
from atoll.tasks.wording import shown, suggest

RUNS = "runs"
REPORT = "report"

_SHIPPED = {"task": bundled_tasks, "preset": presets}


@dataclass(frozen=True, slots=True)
class Cell:
    """One run of the grid."""

    label: Label
    task: Task
    folder: Path
    paid: bool

    def __str__(self) -> str:
        return f"{self.label.task}, {self.label.variant}, seed {self.task.spec.search.seed}"


@dataclass(frozen=True, slots=True)
class Grid:
    out: Path
    usd: float
    cells: list[Cell]
    """Seed by seed, so that a study which stops early has as many runs of each variant."""

    @property
    def most_usd(self) -> float:
        caps = [cell.label.usd for cell in self.cells if cell.paid]
        return min(self.usd, sum(self.usd if cap is None else cap for cap in caps))


def plan(study: Study, out: Path | None, trust: Trust, *, need_keys: bool = True) -> Grid:
    design = study.design
    consent_to(study.file, list(_outside_files(study)), trust)
    tasks = _load_all(study, trust)
    paid = {key: Cast.of(task.spec, need_keys=need_keys).paid for key, task in tasks.items()}
    harmless = study.file in shipped_studies().values() and not any(paid.values())
    if design.usd > DEFAULT_USD and study.origin("usd").file and not harmless:
        reach = f"usd: {design.usd:g} allows spending more than ${DEFAULT_USD:g}"
        consent_to(study.file, [reach], trust)
    model = next(iter(tasks.values())).spec.model_of(0).name.rpartition("/")[2]
    out = out or Path(RUNS, f"{file_name(study.file.stem)}-{file_name(model)}")
    own_files = real(study.file), real(out) / REPORT, real(out) / LOCK_NAME
    tasks = {key: _without(task, *own_files) for key, task in tasks.items()}
    cells = [
        Cell(
            Label(task=name, variant=variant, place=place, usd=task.spec.budget.usd),
            revised(task, "search", seed=seed),
            out / RUNS / file_name(name) / file_name(variant) / f"seed-{seed}",
            paid[name, variant],
        )
        for seed in design.seeds
        for place, ((name, variant), task) in enumerate(tasks.items())
    ]
    return Grid(out, design.usd, cells)


def revised(task: Task, section: str, **changes: float) -> Task:
    new = getattr(task.spec, section).model_copy(update=changes)
    return replace(task, spec=task.spec.model_copy(update={section: new}))


def _load_all(study: Study, trust: Trust) -> dict[tuple[str, str], Task]:
    """By the names of task and variant."""
    tasks: dict[tuple[str, str], Task] = {}
    design, cases = study.design, list(cases_of(study))
    if (runs := len(design.variants) * len(cases) * len(design.seeds)) > MAX_RUNS:
        raise SpecError(f"{study.file}: that makes {runs:,} runs, and the limit is {MAX_RUNS:,}.")
    for case in cases:
        row = {variant: _load(study, case, variant, trust) for variant in design.variants}
        name = case.name or next(iter(row.values())).name
        if any((name, variant) in tasks for variant in row):
            problem = f"two tasks are called {shown(name)}. Write {{task: ..., name: ...}}."
            raise study.origin("tasks").error(("tasks", case.entry), problem)
        _check_variants(study, name, row)
        tasks |= {(name, variant): task for variant, task in row.items()}
    return tasks


def _load(study: Study, case: Case, variant: str, trust: Trust) -> Task:
    places: list[Key] = [("settings",), ("tasks", case.entry), ("variants", variant)]
    own = [*map(study.layer, places), study.overrides, *case.layers]
    _refuse_seeds(own)
    # Presets go underneath, so that what a study spells out always holds.
    under = [file_layer(_find(study, at, "preset")) for at in places if study.blocks[at].preset]
    task = load_layered(_find(study, ("tasks", case.entry), "task"), [*under, *own], trust)
    try:
        check_search(task)
    except SpecError as error:
        raise study.written.error(("variants", variant), str(error)) from None
    return task


def _refuse_seeds(layers: Sequence[Layer]) -> None:
    for layer in layers:
        if ("search", "seed") in (key for key, _ in layer.settings):
            raise layer.error(("search", "seed"), "a study sets this itself. Use `seeds`.")


def _find(study: Study, place: Key, kind: str) -> Path:
    """The task or preset that a block names."""
    origin, shipped = study.origin(*place), _SHIPPED[kind]()
    name: str = getattr(study.blocks[place], kind)
    if name in shipped:
        return shipped[name]
    if is_plain_name(name) and os.path.exists(path := origin.folder / os.path.expanduser(name)):
        return path
    problem = f"{shown(name)} is no {kind} of Atoll's, and is not in {origin.folder}."
    raise origin.error(place, f"{problem} {suggest(name, shipped)}")


def _outside_files(study: Study) -> Iterator[str]:
    """The user's own files hold the user's own work, and may have been trusted already."""
    for place, block in study.blocks.items():
        origin = study.origin(*place)
        for kind, shipped in _SHIPPED.items():
            name = getattr(block, kind, None) if kind in type(block).model_fields else None
            if origin.file and name and name not in shipped():
                path = real(_find(study, place, kind))
                if not path.is_relative_to(origin.folder):
                    yield f"{dotted(place)}: the {kind} {path} lies outside the study's folder"


def _check_variants(study: Study, name: str, row: Mapping[str, Task]) -> None:
    written = {variant: study.blocks["variants", variant] for variant in row}
    copies = {variant: copy_of(task) for variant, task in row.items()}
    settings = {variant: settings_of(copy) for variant, copy in copies.items()}
    first = next(iter(row))
    for variant, copy in copies.items():
        if unlike := scoring_differences(copies[first], copy, with_params=False):
            raise study.written.error(
                ("variants", variant),
                f"its scores on {name} could not be compared with those of {shown(first)}: "
                f"they differ in {', '.join(unlike)}. Make that a second entry of `tasks`.",
            )
    for one, other in combinations(row, 2):
        if settings[one] == settings[other] and written[one] != written[other]:
            raise study.written.error(
                ("variants", other),
                f"on {name} this ends up with the same settings as {shown(one)}. "
                "Does the command line, or `settings`, set the key in which they should differ?",
            )


def _without(task: Task, *paths: Path) -> Task:
    """A study and its report may lie in a task's folder, but are no part of the task."""
    folder = task.source.parent
    within = [path for path in paths if folder in path.parents]
    private = {
        name: content
        for name, content in task.private.items()
        if not any(map((folder / name).is_relative_to, within))
    }
    return replace(task, private=private)
