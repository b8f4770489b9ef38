"""Does again whichever step is next on the tape."""

import re
from collections import Counter
from contextlib import AsyncExitStack

from atoll.agentsys.agent import one_shot
from atoll.agentsys.agent.conversation import Conversation
from atoll.agentsys.agent.dialogue import Dialogue
from atoll.agentsys.agent.station import Station
from atoll.agentsys.agent.toolbox import Toolbox
from atoll.agentsys.agent.tools import tools_for
from atoll.agentsys.audit.notebook import Act
from atoll.agentsys.audit.rechecking import Rechecker, idle_gateway, open_rechecker
from atoll.agentsys.audit.recording import Permission
from atoll.agentsys.audit.stand_ins import CheckedScorer, Pick, RecordedCommitter, Windows
from atoll.agentsys.audit.tape import Diverged, Divergence, Tape
from atoll.agentsys.engine.loop import FRUITLESS_TURNS
from atoll.agentsys.engine.scheduler import Scheduler
from atoll.agentsys.journal import events
from atoll.agentsys.journal.events import Event, Manifest
from atoll.agentsys.journal.island import Turn
from atoll.islands.policy import START
from atoll.tasks.results import EvaluatorError

ANALYSIS_REPEATS = 3


class Player:
    def __init__(
        self,
        tape: Tape,
        permission: Permission,
        sandboxes: AsyncExitStack,
        after: int,
        commits: int,
    ) -> None:
        self.agreed = Counter[str]()
        self.unrepeatable: list[int] = []
        self.sandbox: str | None = None
        self._tape = tape
        self._state = tape.state
        self._permission = permission
        self._sandboxes = sandboxes
        self._after = after
        self._commits = commits
        self._rechecker: Rechecker | None = None
        self._scheduler: Scheduler | None = None
        self._fruitless = Counter[int]()
        self._windows = Windows(tape.state)
        self._conversations: dict[int, Conversation] = {}

    async def step(self) -> None:
        event, checking = self._tape.head.event, self._tape.head.seq > self._after
        turn = None if event.island is None else self._state.islands[event.island].turn
        uses_tools = self._state.spec.search.mode == "agent"
        match event:
            case events.Decided() if checking:
                await self._decide()
            case events.Committed() if checking and turn is None:
                await self.check_score(event.files, "search", event.score)
                self._tape.advance()
            case events.Committed() if checking and turn and not uses_tools:
                await self._commit_in_one_shot(turn)
            case events.Analysed() | events.Edited() | events.Committed() | events.Answered() if (
                turn and uses_tools
            ):
                await self._call_tool(turn) if checking else self._skip_call()
            case events.Rescored():
                await self._sandboxes.aclose()
                self._rechecker = None
                self._tape.advance()
            case events.Regraded() if checking:
                await self._regrade(event)
            case events.Concluded() if checking:
                await self._conclude(event)
            case _:
                self._take_as_given(event, turn)

    async def check_score(self, files: Manifest, split: str, recorded: float | None) -> None:
        rechecker, program = await self._ready(), self._tape.journal.files(files)
        found = await rechecker.compare(program, split, recorded, among=self._commits)
        if found.outcome == "different":
            detail = f"The program scores otherwise on {split}. {found.error or ''}".strip()
            self._tape.diverge("score", detail, found.recorded, found.fresh)
        self.agreed[found.outcome] += 1

    async def _ready(self) -> Rechecker:
        """Consent is asked here, so this comes before any use of the run's code or its policy."""
        if self._rechecker is None:
            opening = open_rechecker(self._tape, self._permission, self._state.spec.search)
            self._rechecker = await self._sandboxes.enter_async_context(opening)
            self.sandbox = self._rechecker.lab.sandbox
        return self._rechecker

    def _take_as_given(self, event: Event, turn: Turn | None) -> None:
        match event:
            case events.Opened():
                self._scheduler = None
                self._fruitless.clear()
                self._windows.reset()
            case events.TurnEnded(island=int(island)) if turn:
                self._fruitless[island] = 0 if turn.commits else self._fruitless[island] + 1
            case events.Requested(island=int(island), window=int(window)):
                if event.purpose != "judge":
                    self._windows.note(island, window)
        self._tape.advance()

    async def _decide(self) -> None:
        await self._ready()
        self._scheduler = self._scheduler or Scheduler(self._tape)
        free = (island.id for island in self._state.islands if island.turn is None)
        idle = [island for island in free if self._fruitless[island] < FRUITLESS_TURNS]
        decision = self._scheduler.decide(idle) if idle else None
        if decision is None:
            self._tape.diverge("decision", "The policy would wait.", "a turn", None)
        self._tape.record(decision)
        self.agreed["decision"] += 1

    async def _dialogue(self, turn: Turn) -> Dialogue:
        tape, island, rechecker = self._tape, turn.assignment.island, await self._ready()
        gateway = idle_gateway(tape, self._state.spec.model_of(island))
        gateway.window = self._windows.of(island) or gateway.window
        committer = RecordedCommitter(tape, CheckedScorer(tape, rechecker, self.check_score))
        lab = rechecker.lab
        station = Station(
            tape, lab, committer, gateway, self._state.system or "", tools_for(lab.task)
        )
        conversation, last = self._conversations.get(island), turn.agent.last_message
        if conversation is None or conversation.last != last:
            conversation = self._conversations[island] = Conversation(tape, gateway.name, (), last)
        return Dialogue(station, turn, conversation)

    async def _commit_in_one_shot(self, turn: Turn) -> None:
        seq = self._tape.head.seq
        await one_shot.run_turn(await self._dialogue(turn))
        if self._state.seq < seq:
            self._tape.diverge("commit", "The reply leads to no commit.", "a commit", None)

    async def _call_tool(self, turn: Turn) -> None:
        dialogue, first = await self._dialogue(turn), self._tape.head
        call = next(iter(dialogue.conversation.unanswered.values()), None)
        if call is None:
            self._tape.diverge("tool_result", "No reply asked for this.", first.event.type, None)
        workspace = turn.agent.workspace
        try:
            await Toolbox(dialogue.station, turn, dialogue.conversation).carry_out(call)
        except Diverged as diverged:
            code = Act(first.seq, call).argument("code")
            is_analysis = isinstance(first.event, events.Analysed)
            if not (is_analysis and await self._varies(code, workspace, diverged.divergence)):
                raise
            self.unrepeatable.append(first.seq)
            self._skip_call()
        else:
            self.agreed["tool_result"] += 1

    def _skip_call(self) -> None:
        while self._tape.next and not isinstance(self._tape.advance().event, events.Answered):
            pass

    async def _varies(self, code: str, workspace: Manifest, divergence: Divergence) -> bool:
        """Whether the script disagrees with itself, in the way that it does with the journal."""
        lab, files = (await self._ready()).lab, self._tape.journal.files(workspace)
        code = code.encode(errors="replace").decode()
        runs = [await lab.analyse(code, files) for _ in range(ANALYSIS_REPEATS)]
        if (
            any(run.workspace != runs[0].workspace for run in runs)
            and divergence.what == "workspace"
        ):
            return True
        outputs = {run.output for run in runs}
        only_in_numbers = _wording(str(divergence.recorded)) == _wording(str(divergence.replayed))
        return len(outputs) > 1 and (only_in_numbers or len(set(map(_wording, outputs))) > 1)

    async def _regrade(self, event: events.Regraded) -> None:
        commit = self._state.history.commits[event.commit]
        if commit.copy_of is None:
            await self.check_score(commit.event.files, "search", event.score)
        self._tape.advance()

    async def _conclude(self, event: events.Concluded) -> None:
        history, rechecker = self._state.history, await self._ready()
        for number, estimates in ((event.commit, event.best), (START, event.initial)):
            for split, estimate in estimates.items():
                await self.check_score(history.commits[number].event.files, split, estimate.score)
        # Among noisy finalists the pick is partly chance.
        if not self.agreed["within_noise"] and not event.noisy:
            try:
                winner = await Pick(self._tape, rechecker).winner()
            except EvaluatorError as error:
                self._tape.diverge("winner", str(error), event.commit, None)
            if winner != event.commit:
                self._tape.diverge("winner", "Another finalist wins.", event.commit, winner)
        self._tape.advance()


def _wording(output: str) -> str:
    return re.sub(r"0x[\da-f]+|[\d\s.+-]+(e[+-]\d+)?|all of it: \w+", "", output)
