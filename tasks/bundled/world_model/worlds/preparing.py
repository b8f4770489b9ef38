"""Builds the task from an environment or a file: its episodes, splits and description."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from atoll import Context, Rejected
from atoll.tasks.runtime.sheets import WORKBOOKS

from .collecting import collect
from .dataset import Dataset
from .describing import describe, labels_of
from .flaws import examine
from .grid import Grid
from .gym_world import GymWorld, missing_packages
from .model import Array
from .reading import assemble, read
from .recording import BadData, Recording
from .returns import check_planner
from .settings import Settings
from .splitting import PUBLIC, UNUSED, split, split_around
from .transitions import Transitions
from .world import World


def prepare(context: Context) -> dict[str, Any]:
    settings = Settings(**context.params)
    if missing := _missing_packages(settings):
        return {"requirements": missing}
    rng = np.random.default_rng(settings.seed)
    world = new_world(settings) if settings.has_world else None
    if world and settings.plan:
        check_planner(world.actions, settings)
    about = _about(world, settings)
    rows, recording = _transitions(world, settings, rng)
    is_usable, flaws = examine(rows, settings.env)
    dealt, shortages = _split(world, rows[is_usable], rng)
    parts = np.full(len(rows), UNUSED, dealt.dtype)
    parts[is_usable] = dealt
    questions = rows.questions
    dataset = Dataset(
        rows,
        parts,
        is_new=~np.isin(questions, questions[parts == PUBLIC]),
        tolerance=settings.tolerance,
        labels=recording.labels.get("states") or labels_of("state", rows.states),
        notes=[*(world.notes if world else []), *recording.notes, *flaws, *shortages],
    )
    return {
        "description": describe(
            context.description, about, dataset.public, recording.labels, flaws
        ),
        "splits": dataset.splits,
        "notes": dataset.notes,
        **dataset.files(),
    }


def new_world(settings: Settings) -> World:
    return GymWorld(settings.env, settings.env_options) if settings.env else Grid(settings.seed)


def _split(
    world: World | None, rows: Transitions, rng: np.random.Generator
) -> tuple[Array, list[str]]:
    if isinstance(world, Grid) and (is_familiar := world.is_familiar(rows.states)).any():
        return split_around(is_familiar, rows, rng), []
    return split(rows, rng)


def _missing_packages(settings: Settings) -> list[str]:
    missing = missing_packages(settings.env) if settings.env else []
    if Path(settings.data or "").suffix.lower() in WORKBOOKS and not find_spec("python_calamine"):
        missing.append("python-calamine")
    return missing


def _about(world: World | None, settings: Settings) -> str:
    given = settings.read_description()
    if given is None and world:
        return world.describe()
    return given or "There is no description. Work the rules out from the transitions."


def _transitions(
    world: World | None, settings: Settings, rng: np.random.Generator
) -> tuple[Transitions, Recording]:
    if world and not settings.data:
        recording = collect(world, settings.transitions, rng)
        try:
            return assemble(recording), recording
        except BadData as problem:
            raise Rejected(f"params.env: in what {settings.env} returned, {problem}") from None
    rows, recording = read(settings)
    if world:
        ours = rows.states.shape[1:], rows.actions.shape[1:]
        if ours != (theirs := (world.reset(0).shape, world.actions.low.shape)):
            raise Rejected(
                f"params.data: its states and actions have the shapes {ours}, "
                f"but those of {settings.env} have {theirs}."
            )
    return rows, recording
