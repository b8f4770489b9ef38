"""What a comparison needs of a run, read from its folder."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict, ValidationError

from atoll.agentsys.engine.halt import DONE
from atoll.agentsys.journal.events import TaskCopy
from atoll.agentsys.journal.folder import is_live
from atoll.agentsys.journal.state import State
from atoll.agentsys.journal.store import FILE_NAME, Journal
from atoll.agentsys.journal.summary import summarise
from atoll.tasks.folder import read_file
from atoll.tasks.loader import REVISABLE
from atoll.tasks.spec import OFFLINE, SpecError

LABEL = "study.json"
CUT_SHORT = "study_usd"
MAX_DEPTH = 6


class Label(BaseModel):
    """A run's place in a study. It lies beside the journal."""

    model_config = ConfigDict(frozen=True)

    task: str
    variant: str
    place: int
    usd: float | None
    """The run's own cap. Its journal has a lower one where the study had less left."""


class Step(NamedTuple):
    """A new best on the search split, and what had been spent by then."""

    commits: int
    usd: float
    score: float


@dataclass(frozen=True, slots=True)
class Record:
    folder: Path
    identity: int
    """The same in a copy of the folder, and in no other run."""
    label: Label | None
    given: TaskCopy
    """The task before its `prepare`, with whatever a resume has changed."""
    prepared: TaskCopy
    ending: str
    """The reason for stopping, or `running`, `killed` or CUT_SHORT."""
    allowed_usd: float | None
    usd: float
    """Lost requests count at their worst case."""
    commits: int
    scores: dict[str, float | None]
    """The winner's, by split; None where it failed."""
    steps: list[Step]

    @property
    def finished(self) -> bool:
        return self.ending in DONE

    @property
    def seed(self) -> int:
        return self.given.spec.search.seed

    @property
    def offline(self) -> bool:
        spec = self.given.spec
        return any(spec.model_of(n).name == OFFLINE for n in range(spec.search.islands))


def find_runs(folder: Path, depth: int = MAX_DEPTH) -> Iterator[Path]:
    """The folder itself if it is a run, or else the runs within it."""
    if os.path.isfile(folder / FILE_NAME):
        with Journal(folder, "rwc") as journal:
            begun = not journal.empty
        if begun:
            yield folder
    elif depth and os.path.isdir(folder) and os.access(folder, os.R_OK):
        for child in sorted(folder.iterdir()):
            if not child.name.startswith("."):
                yield from find_runs(child, depth - 1)


def read_record(folder: Path) -> Record:
    live, label = is_live(folder), _read_label(folder)
    with Journal(folder) as journal:
        state = State.read_results(journal)
        summary = summarise(state, folder, live=live)
    ending, allowed = summary["stop_reason"] or "running", state.spec.budget.usd
    own = label.usd if label else allowed
    held_back = allowed is not None and (own is None or allowed < own)
    unjudged = ending in DONE and summary["best"] and not summary["concluded"]
    if held_back and (ending == "usd" or unjudged):
        ending = CUT_SHORT
    now = {section: getattr(state.spec, section) for section in REVISABLE}
    now["budget"] = state.spec.budget.model_copy(update={"usd": own if held_back else allowed})
    scores: dict[str, float | None] = dict.fromkeys(state.spec.splits)
    if summary["best"]:
        scores = {split: one["score"] for split, one in summary["best"]["splits"].items()}
    given, prepared = (
        copy.model_copy(
            update={"spec": copy.spec.model_copy(update=now), "private": state.task.private}
        )
        for copy in (state.start.task, state.task)
    )
    return Record(
        folder=folder,
        identity=state.start.secret_seed,
        label=label,
        given=given,
        prepared=prepared,
        ending=ending,
        allowed_usd=allowed,
        usd=summary["usd"],
        commits=summary["commits"],
        scores=scores,
        steps=[Step(c.id, c.usd, c.score or 0.0) for c in state.history.records],
    )


def _read_label(folder: Path) -> Label | None:
    if not (folder / LABEL).exists():
        return None
    try:
        return Label.model_validate_json(read_file(folder / LABEL, 64 * 1024))
    except ValidationError:
        raise SpecError(
            f"{folder / LABEL} is damaged: it should name a task and variant."
        ) from None
