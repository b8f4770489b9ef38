"""Evaluating a run's winner again, in a fresh sandbox."""

import os
from collections.abc import Mapping
from pathlib import Path

from atoll.agentsys.audit.notebook import read_sound_state
from atoll.agentsys.audit.rechecking import Comparison, SilentRun, open_rechecker
from atoll.agentsys.audit.recording import Permission, Recording
from atoll.agentsys.journal.events import Record
from atoll.agentsys.journal.folder import BEST
from atoll.sandbox.interface import Files
from atoll.tasks.consent import Trust
from atoll.tasks.loader import Overrides
from atoll.tasks.spec import SpecError


class Verification(Record):
    ok: bool
    run: str
    commit: int
    concluded: bool
    """If not, `commit` is the best so far, and only its search score is on record."""
    sandbox: str
    isolation: str
    splits: list[Comparison]
    altered: list[str]
    """Files of the winner that the run's `best` folder holds in another version."""
    recorded_verdicts: int
    """Answers of the judge that were read from the journal, as no model is asked."""


async def verify(folder: Path, overrides: Overrides = (), *, trust: Trust = False) -> Verification:
    """`overrides` may change the sandbox. Raises SpecError and SandboxError."""
    with Recording(folder) as journal:
        state = read_sound_state(journal)
        conclusion, winner = state.conclusion, state.winner
        if winner is None:
            raise SpecError(f"{folder} has nothing to verify: no program has a score yet.")
        recorded: Mapping[str, float | None] = {"search": winner.score}
        if conclusion:
            recorded = {split: estimate.score for split, estimate in conclusion.best.items()}
        permission = Permission(journal, state.spec, overrides, trust)
        program = journal.files(winner.event.files)
        async with open_rechecker(SilentRun(journal, state, None), permission) as rechecker:
            splits = [
                await rechecker.compare(program, split, score, among=len(recorded))
                for split, score in recorded.items()
            ]
    # A run that has not stopped may be about to write its `best` folder.
    altered = _altered(folder / BEST, program) if state.stop else []
    return Verification(
        ok=not altered and all(one.outcome != "different" for one in splits),
        run=str(folder),
        commit=winner.id,
        concluded=conclusion is not None,
        sandbox=rechecker.lab.sandbox,
        isolation=state.spec.isolation,
        splits=splits,
        altered=altered,
        recorded_verdicts=rechecker.judge.verdicts_used,
    )


def _altered(best: Path, program: Files) -> list[str]:
    """A journal may travel alone, so a file that is missing is not altered."""
    present = (path for path in program if os.path.lexists(best / path))
    return [path for path in present if not _holds(best / path, program[path])]


def _holds(file: Path, content: bytes) -> bool:
    try:
        return (
            file.is_file() and file.stat().st_size == len(content) and file.read_bytes() == content
        )
    except OSError as error:
        raise SpecError(f"Cannot read {file}: {error.strerror}.") from None
