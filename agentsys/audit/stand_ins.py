"""The parts of the engine that a replay needs to differ, each in one respect."""

from collections.abc import Awaitable, Callable

from atoll.agentsys.audit.rechecking import Rechecker, SilentRun
from atoll.agentsys.audit.tape import Tape
from atoll.agentsys.engine.committer import Committer
from atoll.agentsys.engine.finale import Finale
from atoll.agentsys.engine.scorer import Scorer
from atoll.agentsys.journal import events
from atoll.agentsys.journal.events import Grade, Manifest
from atoll.agentsys.journal.state import State
from atoll.agentsys.journal.store import manifest_of
from atoll.sandbox.interface import Files
from atoll.tasks.spec import Model


class Windows:
    """Results are clipped to a model's window, which an overflow shrinks until the next resume."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._first: dict[tuple[int, Model], int] = {}
        self._latest: dict[tuple[int, Model], int] = {}

    def note(self, island: int, window: int) -> None:
        self._first.setdefault(self._gateway(island), window)
        self._latest[self._gateway(island)] = window

    def reset(self) -> None:
        self._latest = dict(self._first)

    def of(self, island: int) -> int | None:
        return self._latest.get(self._gateway(island))

    def _gateway(self, island: int) -> tuple[int, Model]:
        spec = self._state.spec
        return island % (len(spec.island_models) or 1), spec.model_of(island)


class Pick(Finale):
    """Chooses the winner, and stops short of the report."""

    def __init__(self, tape: Tape, rechecker: Rechecker) -> None:
        super().__init__(SilentRun(tape.journal, tape.state, None), rechecker.lab, rechecker)

    async def winner(self) -> int:
        return (await self._pick_winner()).id


class CheckedScorer(Scorer):
    """Gives the recorded grade once a fresh one agrees, so that noise does not spread."""

    def __init__(
        self,
        tape: Tape,
        rechecker: Rechecker,
        check: Callable[[Manifest, str, float | None], Awaitable[None]],
    ) -> None:
        super().__init__(tape, rechecker.lab, rechecker.judge)
        self._tape = tape
        self._check = check

    async def grade(self, program: Files, island: int | None) -> Grade:
        recorded = self._tape.head.event
        if not isinstance(recorded, events.Committed):
            self._tape.diverge("commit", "The journal has no such commit.", recorded.type, "commit")
        await self._check(manifest_of(program), "search", recorded.score)
        return recorded


class RecordedCommitter(Committer):
    """Which island got the budget's last commit was a race, so the journal settles it."""

    def __init__(self, tape: Tape, scorer: Scorer) -> None:
        super().__init__(tape, scorer)
        self._tape = tape

    def claim(self, island: int) -> bool:
        return isinstance(self._tape.head.event, events.Committed)
