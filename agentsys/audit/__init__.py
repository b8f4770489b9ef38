"""Is a result real, how was it found, did anyone cheat, and where did the money go?"""

from collections.abc import Callable
from itertools import islice
from pathlib import Path

from atoll.agentsys.audit.changes import Sources
from atoll.agentsys.audit.conduct import Conduct
from atoll.agentsys.audit.findings import Inquiry
from atoll.agentsys.audit.isolation import isolation_of, read_setting
from atoll.agentsys.audit.notebook import Notebook
from atoll.agentsys.audit.report import Audit, Finding
from atoll.agentsys.audit.story import Lineage
from atoll.agentsys.journal.events import Entry
from atoll.agentsys.journal.store import Journal

__all__ = ["Audit", "Auditor", "Finding", "audit"]

BATCH = 32
"""Pieces of work. Switching between reading and judging for each one is slower."""


def audit(folder: Path) -> Audit:
    """Work from the journal alone, and run nothing. Raises SpecError if it cannot be read."""
    with Journal(folder) as journal:
        return Auditor(journal).audit()


class Auditor:
    """Judges each piece of work as it is read, so that no conversation stays in memory."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._notebook = notebook = Notebook(journal)
        self.state = notebook.state
        task, self._sittings = read_setting(journal, notebook.last_seq)
        sources = Sources(journal)
        self._lineage = Lineage(notebook, sources)
        conduct = Conduct(self.state, sources, task, self._sittings)
        self._inquiry = Inquiry(notebook, sources, self._lineage, conduct)

    def audit(self, on_entry: Callable[[Entry], None] | None = None) -> Audit:
        """`on_entry` is given each event, once `state` has taken it."""
        state, lineage, inquiry = self.state, self._lineage, self._inquiry
        works = self._notebook.read(on_entry)
        while batch := list(islice(works, BATCH)):
            for work in batch:
                lineage.take(work)
                inquiry.take(work)
        story, isolation = lineage.story(), isolation_of(self._sittings, state.spec)
        findings = inquiry.findings(forgeable=not isolation.held)
        return Audit(
            run=str(self._journal.path.parent),
            task=state.task.name,
            metric=state.spec.objective.metric,
            goal=state.spec.objective.goal,
            commits=state.history.spent,
            analyses=state.analyses,
            findings=findings,
            skimmed=inquiry.skimmed,
            story=story,
            spend=self._notebook.accounts.spend(sum(step.usd for step in story.steps)),
            isolation=isolation,
        )
