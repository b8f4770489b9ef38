"""What a resumed run does when its evaluator or data has changed in the task's folder."""

from dataclasses import replace

from atoll.agentsys.agent.prompting import render
from atoll.agentsys.engine.run import Run, store_task
from atoll.agentsys.engine.scorer import Scorer
from atoll.agentsys.engine.together import together
from atoll.agentsys.journal.events import Hinted, Rescored
from atoll.islands.policy import START
from atoll.sandbox.interface import Files
from atoll.tasks.folder import TASK, list_files, read_files
from atoll.tasks.task import Task


def files_in_folder(task: Task) -> Files:
    """The task's folder as it is now, less its spec and its program, which a run reads once."""
    folder = task.source.parent
    if not task.source.is_file():
        return {}
    paths = list_files(folder, TASK)
    program = (folder / task.spec.program).resolve()
    return read_files(
        {
            name: path
            for name, path in paths.items()
            if name != task.source.name and not path.resolve().is_relative_to(program)
        },
        TASK,
        folder,
    )


def changed_files(task: Task, watched: list[str]) -> list[str]:
    now = files_in_folder(task)
    return [name for name in watched if now and now.get(name) != task.private.get(name)]


def with_changes(task: Task, watched: list[str]) -> Task:
    now = files_in_folder(task)
    gone = set(watched) - set(now) if now else set()
    private = {name: content for name, content in task.private.items() if name not in gone}
    public = {name: now.get(name, old) for name, old in task.public.items() if name not in gone}
    return replace(task, private={**private, **now}, public=public)


async def rescore(run: Run, task: Task, scorer: Scorer) -> None:
    """Evaluate every commit again, so that scores from two evaluators never meet."""
    history = run.state.history
    originals = list(history.by_fingerprint.values())
    grades = await together(
        scorer.grade_afresh(run.journal.files(commit.event.files), twice=commit.id == START)
        for commit in originals
    )
    by_id = {commit.id: grade for commit, grade in zip(originals, grades, strict=True)}
    firsts = (c.id if c.event.copy_of is None else c.event.copy_of for c in history.commits)
    with run.journal.transaction():
        run.record(Rescored(task=store_task(task, run.journal), grades=[by_id[n] for n in firsts]))
        run.journal.append(Hinted(text=render("rescored")), run.elapsed)
