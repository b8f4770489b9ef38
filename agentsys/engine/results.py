"""The files that a run leaves for its user, beside the journal."""

import os
import shlex
from pathlib import Path
from weakref import WeakKeyDictionary

from atoll.agentsys.engine.halt import Halt
from atoll.agentsys.engine.patch import git_patch
from atoll.agentsys.engine.run import Run
from atoll.agentsys.journal.events import Manifest, TaskCopy
from atoll.agentsys.journal.folder import ARTIFACTS, BEST, PATCH, replace_files
from atoll.tasks.loader import IN_NO_FILE

_WRITTEN = WeakKeyDictionary[Run, Manifest]()
"""What this process last put in each run's `best`."""


def export_best(run: Run) -> None:
    """Write out the winner or, until there is one, the best so far."""
    best, conclusion = run.state.winner, run.state.conclusion
    try:
        _export_program(run, best.event.files if best else {})
        _export_patch(run, best.event.files if best else run.state.task.program)
        replace_files(
            run.folder / ARTIFACTS, run.journal.files(conclusion.artifacts if conclusion else {})
        )
    except OSError as error:
        raise Halt("disk", f"Cannot write to {run.folder}: {error.strerror}.") from None


def _export_program(run: Run, best: Manifest) -> None:
    """During a search, only the files that differ are written: every island waits meanwhile."""
    folder, written = run.folder / BEST, _WRITTEN.pop(run, {})
    is_intact = written.keys() == best.keys() and folder.is_dir()
    if is_intact and not run.state.conclusion:
        for path, content in run.journal.files(_differing(best, written)).items():
            _write_whole(folder / path, content, run)
    else:
        replace_files(folder, run.journal.files(best))
    _WRITTEN[run] = best


def _export_patch(run: Run, best: Manifest) -> None:
    task, target = run.state.start.task, run.folder / PATCH
    start = run.state.task.program
    # A program that `prepare` made, or that Python passed in, is in no folder to patch.
    if best == start or start != task.program or task.spec.program == IN_NO_FILE:
        target.unlink(missing_ok=True)
        return
    old = run.journal.files(_differing(start, best))
    new = run.journal.files(_differing(best, start))
    folder = _program_folder(task)
    command = shlex.join(["git", "-C", str(folder), "apply", str(target.absolute())])
    heading = os.fsencode(f"Apply with: {' '.join(command.splitlines())}\n\n")
    _write_whole(target, heading + git_patch(old, new, _place_in_repository(folder)), run)


def _differing(files: Manifest, other: Manifest) -> Manifest:
    return {path: digest for path, digest in files.items() if other.get(path) != digest}


def _write_whole(target: Path, content: bytes, run: Run) -> None:
    """A kill never leaves it half written."""
    draft = run.folder / ".draft"
    draft.unlink(missing_ok=True)  # In a stranger's run it may be a link.
    draft.write_bytes(content)
    target.parent.mkdir(parents=True, exist_ok=True)
    draft.replace(target)


def _program_folder(task: TaskCopy) -> Path:
    program = Path(task.source).parent / task.spec.program
    return Path(os.path.realpath(program.parent if task.main_file else program))


def _place_in_repository(folder: Path) -> str:
    """Inside a repository git reads a patch's paths from the top, and skips others in silence."""
    top = next((up for up in (folder, *folder.parents) if os.path.exists(up / ".git")), folder)
    return "".join(f"{part}/" for part in folder.relative_to(top).parts)
