"""Is a result real, how was it found, did anyone cheat, and where did the money go?"""

from pathlib import Path

from atoll.agentsys.audit.changes import Sources
from atoll.agentsys.audit.isolation import isolation_of
from atoll.agentsys.audit.notebook import read_notebook
from atoll.agentsys.audit.report import Audit, Finding
from atoll.agentsys.audit.story import Lineage
from atoll.agentsys.journal.store import Journal

__all__ = ["Audit", "Finding", "audit"]


def audit(folder: Path) -> Audit:
    """Work from the journal alone, and run nothing. Raises SpecError if it cannot be read."""
    with Journal(folder) as journal:
        notebook = read_notebook(journal)
        state, lineage = notebook.state, Lineage(notebook, Sources(journal))
        story = lineage.story()
        return Audit(
            run=str(folder),
            task=state.task.name,
            metric=state.spec.objective.metric,
            goal=state.spec.objective.goal,
            commits=state.history.spent,
            analyses=state.analyses,
            findings=[],
            story=story,
            spend=notebook.accounts.spend(sum(step.usd for step in story.steps)),
            isolation=isolation_of(notebook.sittings, state.spec),
        )
