"""Speaking to a run from outside it."""

from pathlib import Path

from atoll.agentsys.journal.events import Hinted
from atoll.agentsys.journal.state import State
from atoll.agentsys.journal.store import Journal
from atoll.tasks.spec import SpecError

LONGEST_HINT = 4_000


def leave_hint(folder: Path, text: str, island: int | None = None) -> None:
    """Agents get it with their next request, whether the run is live now or resumed later."""
    if not text.strip() or len(text) > LONGEST_HINT:
        raise SpecError(f"A hint needs between 1 and {LONGEST_HINT:,} characters.")
    with Journal(folder, "rw") as journal:
        islands = State.first_event(journal).task.spec.search.islands
        if island is not None and island not in range(islands):
            raise SpecError(
                f"There is no island {island}: this run's islands are 0 to {islands - 1}."
            )
        journal.append(Hinted(island=island, text=text), journal.elapsed())
