"""What a resumed run does when its evaluator or data has changed where it was copied from."""

import os
from dataclasses import replace

from atoll.agentsys.agent.prompting import render
from atoll.agentsys.engine.run import Run, store_task
from atoll.agentsys.engine.scorer import Scorer
from atoll.agentsys.engine.together import together
from atoll.agentsys.journal.events import Hinted, Regraded, Rescored, Started
from atoll.tasks.datasets import data_paths, restamped
from atoll.tasks.folder import TASK, read_files
from atoll.tasks.ignoring import list_task
from atoll.tasks.loader import REVISABLE
from atoll.tasks.spec import Spec, SpecError
from atoll.tasks.task import Task


def changed_files(task: Task) -> list[str]:
    """Those that differ from the run's copy. One that is gone may simply have been moved."""
    return [name for name, content in _originals(task).items() if content != task.private[name]]


def first_spec(start: Started, latest: Spec) -> Spec:
    """The spec before its `prepare`, with all that has been revised since."""
    return start.task.spec.model_copy(update={key: getattr(latest, key) for key in REVISABLE})


def with_changes(task: Task, as_loaded: Task) -> Task:
    """The task before its `prepare`, with its files as they are now."""
    spec = restamped(as_loaded.spec)
    if not changed_files(task) and spec.data == task.spec.data:
        raise SpecError(
            f"rescore: no file of the task has changed in {task.source.parent}. "
            "If that folder has moved, put it back or link to it."
        )
    folder, is_there = task.source.parent, os.path.isfile(task.source)
    listing = list_task(folder, folder / spec.program, data_paths(spec)) if is_there else {}
    added = {name: path for name, path in listing.items() if name not in task.private}
    now = {**task.private, **_originals(task), **read_files(added, TASK, folder)}
    return replace(
        as_loaded,
        source=task.source,
        spec=spec,
        private=now,
        public={name: now.get(name, old) for name, old in as_loaded.public.items()},
        origins={**task.origins, **added},
    )


def _originals(task: Task) -> dict[str, bytes]:
    present = {name: path for name, path in task.origins.items() if os.path.isfile(path)}
    return read_files(present, TASK, task.source.parent)


async def rescore(run: Run, task: Task, scorer: Scorer) -> None:
    """Evaluate every commit again, so that scores from two evaluators never meet."""
    history, before = run.state.history, run.state.task
    if (task.spec.objective, task.spec.splits) != (before.spec.objective, before.spec.splits):
        raise SpecError("rescore: the objective or the splits have changed. Start a new run.")
    start, *others = history.by_fingerprint.values()
    first = await scorer.grade_start(run.journal.files(start.event.files))
    grading = (scorer.grade_once(run.journal.files(c.event.files)) for c in others)
    rest = await together(grading, scorer.at_once)
    by_id = {start.id: first} | {c.id: grade for c, grade in zip(others, rest, strict=True)}
    originals = (c.id if c.copy_of is None else c.copy_of for c in history.commits)
    with run.journal.transaction():
        copy = store_task(task, run.journal).model_copy(update={"program": before.program})
        run.record(Rescored(task=copy))
        for number, original in enumerate(originals):
            run.record(Regraded(commit=number, **dict(by_id[original])))
        run.journal.append(Hinted(text=render("rescored")), run.elapsed)
