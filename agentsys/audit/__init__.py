"""Is a result real, how was it found, did anyone cheat, and where did the money go?"""

from pathlib import Path

from atoll.agentsys.audit.changes import Sources
from atoll.agentsys.audit.findings import Inquiry
from atoll.agentsys.audit.isolation import isolation_of
from atoll.agentsys.audit.notebook import Notebook, read_notebook
from atoll.agentsys.audit.report import Audit, Finding
from atoll.agentsys.audit.story import Lineage
from atoll.agentsys.journal.store import Journal

__all__ = ["Audit", "Finding", "audit", "audit_of"]


def audit(folder: Path) -> Audit:
    """Work from the journal alone, and run nothing. Raises SpecError if it cannot be read."""
    with Journal(folder) as journal:
        return audit_of(read_notebook(journal))


def audit_of(notebook: Notebook) -> Audit:
    state, sources = notebook.state, Sources(notebook.journal)
    lineage, isolation = Lineage(notebook, sources), isolation_of(notebook.sittings, state.spec)
    story, inquiry = lineage.story(), Inquiry(notebook, sources, lineage)
    findings = inquiry.findings(forgeable=not isolation.held)
    return Audit(
        run=str(notebook.journal.path.parent),
        task=state.task.name,
        metric=state.spec.objective.metric,
        goal=state.spec.objective.goal,
        commits=state.history.spent,
        analyses=state.analyses,
        findings=findings,
        skimmed=inquiry.skimmed,
        story=story,
        spend=notebook.accounts.spend(sum(step.usd for step in story.steps)),
        isolation=isolation,
    )
