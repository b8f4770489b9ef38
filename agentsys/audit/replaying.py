"""Running a journal's replies again, through the engine's own parts.

Replies, prompts and bills are taken from the journal. Each decision, tool call and evaluation is
done again, one at a time, from the state that the journal had at that point. So the race between
islands, a kill or a resume needs no re-enacting, and no model is asked.
"""

from collections.abc import Callable
from contextlib import AsyncExitStack
from pathlib import Path

from atoll.agentsys.audit.notebook import read_sound_state
from atoll.agentsys.audit.player import Player
from atoll.agentsys.audit.recording import Permission, Recording
from atoll.agentsys.audit.tape import Diverged, Divergence, Tape
from atoll.agentsys.journal.events import Record
from atoll.islands.policy import PolicyError
from atoll.tasks.consent import Trust
from atoll.tasks.loader import Overrides
from atoll.tasks.spec import SpecError


class Replay(Record):
    ok: bool
    run: str
    sandbox: str | None
    events: int
    decisions: int
    tool_results: int
    scores: int
    """These three count what was done again, and agreed."""
    noisy_scores: int
    """Those that agreed only within their noise."""
    unrepeatable: list[int]
    """The `seq` of each analysis that gives another result each time, such as a timing."""
    divergence: Divergence | None


async def replay(
    folder: Path,
    overrides: Overrides = (),
    *,
    trust: Trust = False,
    after: int = 0,
    progress: Callable[[int, int], None] | None = None,
) -> Replay:
    """Stop at the first divergence past event `after`. Raises SpecError and SandboxError."""
    with Recording(folder) as journal:
        final = read_sound_state(journal)
        if not 0 <= after < final.seq:
            raise SpecError(
                f"Cannot begin after event {after}: this run's last event is {final.seq}."
            )
        permission, tape = (
            Permission(journal, final.spec, overrides, trust),
            Tape(journal, final.seq),
        )
        divergence = None
        async with AsyncExitStack() as sandboxes:
            player = Player(tape, permission, sandboxes, after, len(final.history.commits) + 1)
            try:
                while tape.next:
                    await player.step()
                    if progress:
                        progress(tape.state.seq, final.seq)
            except Diverged as diverged:
                divergence = diverged.divergence
            except PolicyError as error:
                raise SpecError(f"search.policy: {error}") from None
    return Replay(
        ok=divergence is None,
        run=str(folder),
        sandbox=player.sandbox,
        events=tape.state.seq,
        decisions=player.agreed["decision"],
        tool_results=player.agreed["tool_result"],
        scores=player.agreed["same"] + player.agreed["within_noise"],
        noisy_scores=player.agreed["within_noise"],
        unrepeatable=player.unrepeatable,
        divergence=divergence,
    )
