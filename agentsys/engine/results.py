"""The files that a run leaves for its user, beside the journal."""

from atoll.agentsys.engine.halt import Halt
from atoll.agentsys.engine.run import Run
from atoll.agentsys.journal.folder import ARTIFACTS, BEST, replace_files


def export_best(run: Run) -> None:
    """Write out the winner or, until there is one, the best so far."""
    history, conclusion = run.state.history, run.state.conclusion
    best = history.commits[conclusion.commit] if conclusion else history.best
    try:
        replace_files(run.folder / BEST, run.journal.files(best.event.files if best else {}))
        replace_files(
            run.folder / ARTIFACTS, run.journal.files(conclusion.artifacts if conclusion else {})
        )
    except OSError as error:
        raise Halt("disk", f"Cannot write to {run.folder}: {error.strerror}.") from None
