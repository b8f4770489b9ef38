"""The files that a run leaves for its user, beside the journal."""

import os
import shlex
from pathlib import Path

from atoll.agentsys.engine.halt import Halt
from atoll.agentsys.engine.patch import git_patch
from atoll.agentsys.engine.run import Run
from atoll.agentsys.journal.events import Manifest, TaskCopy
from atoll.agentsys.journal.folder import ARTIFACTS, BEST, PATCH, replace_files


def export_best(run: Run) -> None:
    """Write out the winner or, until there is one, the best so far."""
    history, conclusion = run.state.history, run.state.conclusion
    best = history.commits[conclusion.commit] if conclusion else history.best
    try:
        replace_files(run.folder / BEST, run.journal.files(best.event.files if best else {}))
        _export_patch(run, best.event.files if best else run.state.task.program)
        replace_files(
            run.folder / ARTIFACTS, run.journal.files(conclusion.artifacts if conclusion else {})
        )
    except OSError as error:
        raise Halt("disk", f"Cannot write to {run.folder}: {error.strerror}.") from None


def _export_patch(run: Run, best: Manifest) -> None:
    task, target = run.state.start.task, run.folder / PATCH
    start = run.state.task.program
    # A program that `prepare` made is in no folder to patch.
    if best == start or start != task.program:
        target.unlink(missing_ok=True)
        return
    old = run.journal.files({path: one for path, one in start.items() if best.get(path) != one})
    new = run.journal.files({path: one for path, one in best.items() if start.get(path) != one})
    folder = _program_folder(task)
    command = shlex.join(["git", "-C", str(folder), "apply", str(target.absolute())])
    heading = os.fsencode(f"Apply with: {' '.join(command.splitlines())}\n\n")
    draft = target.with_name(f".{PATCH}.draft")
    draft.write_bytes(heading + git_patch(old, new, _place_in_repository(folder)))
    draft.replace(target)


def _program_folder(task: TaskCopy) -> Path:
    program = Path(task.source).parent / task.spec.program
    return Path(os.path.realpath(program.parent if task.main_file else program))


def _place_in_repository(folder: Path) -> str:
    """Inside a repository git reads a patch's paths from the top, and skips others in silence."""
    top = next((up for up in (folder, *folder.parents) if os.path.exists(up / ".git")), folder)
    return "".join(f"{part}/" for part in folder.relative_to(top).parts)
