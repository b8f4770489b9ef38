"""Commits: their budget, their scoring, and the migration that they set off."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from weakref import WeakValueDictionary

from atoll.agentsys.engine.run import Run
from atoll.agentsys.engine.scorer import Scorer
from atoll.agentsys.journal.events import Committed, Grade, Manifest, Migrated
from atoll.agentsys.journal.history import Commit
from atoll.agentsys.journal.island import Turn
from atoll.agentsys.journal.store import fingerprint
from atoll.islands.migration import migrants


class Committer:
    def __init__(self, run: Run, scorer: Scorer) -> None:
        self._run = run
        self._scorer = scorer
        self._claims: set[int] = set()
        """The islands for which one commit of the budget is set aside."""
        self._in_progress = WeakValueDictionary[str, asyncio.Lock]()

    @property
    def has_room(self) -> bool:
        budget = self._run.spec.budget.commits
        return budget is None or self._run.state.history.spent + len(self._claims) < budget

    def claim(self, island: int) -> bool:
        """Set a commit aside, so that no turn is paid for that could not end in one."""
        if self.has_room:
            self._claims.add(island)
        return island in self._claims

    def release(self, island: int) -> None:
        self._claims.discard(island)

    @asynccontextmanager
    async def commit(self, turn: Turn, files: Manifest, message: str) -> AsyncIterator[Commit]:
        """Spend the island's claim. What the block records is kept with the commit, as one."""
        island, history = turn.assignment.island, self._run.state.history
        name = fingerprint(files)
        # Islands that submit the same program at once share one evaluation.
        async with self._in_progress.setdefault(name, asyncio.Lock()):
            original = history.by_fingerprint.get(name)
            if original:
                grade = original.grade
            else:
                grade = await self._scorer.grade(self._run.journal.files(files), island)
            event = Committed(
                island=island,
                id=len(history.commits),
                parent=turn.agent.commit,
                message=message,
                files=files,
                base=history.commits[turn.agent.commit].seq,
                copy_of=original.id if original else None,
                **grade.model_dump(include=set(Grade.model_fields)),
            )
            with self._run.journal.transaction():
                self._run.record(event)
                self.release(island)
                self._migrate(island)
                yield history.commits[event.id]

    def _migrate(self, number: int) -> None:
        state = self._run.state
        island, migration = state.islands[number], state.spec.search.migration
        if migration.interval and island.commits % migration.interval == 0:
            elites = migrants(state.history.archive, number, migration.rate, island.offered)
            if elites:
                self._run.record(Migrated(island=number, offered=[e.commit for e in elites]))
