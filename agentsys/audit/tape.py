"""The journal as a tape: what the engine would record is held against what comes next on it."""

from itertools import takewhile
from typing import Literal, NoReturn, TypeAlias

from atoll.agentsys.audit.recording import Recording
from atoll.agentsys.engine.run import Run
from atoll.agentsys.journal import events
from atoll.agentsys.journal.events import Entry, Event, Record
from atoll.agentsys.journal.state import State

Subject: TypeAlias = Literal["decision", "tool_result", "workspace", "commit", "score", "winner"]


class Divergence(Record):
    seq: int
    island: int | None
    what: Subject
    detail: str
    recorded: str | float | None
    replayed: str | float | None


class Diverged(Exception):
    def __init__(self, divergence: Divergence) -> None:
        self.divergence = divergence


class Tape(Run):
    """Its state is always the recorded one, so islands interleave just as they did."""

    def __init__(self, journal: Recording, last: int) -> None:
        super().__init__(journal, State.at_start(journal), None)
        self._entries = takewhile(lambda entry: entry.seq <= last, journal.entries(after=1))
        self.next: Entry | None = next(self._entries, None)

    @property
    def head(self) -> Entry:
        """The next event, within a step that the journal must have written whole."""
        if self.next is None:
            raise Diverged(
                Divergence(
                    seq=self.state.seq,
                    island=None,
                    what="tool_result",
                    detail="The journal ends in the middle of a step.",
                    recorded=None,
                    replayed=None,
                )
            )
        return self.next

    def advance(self) -> Entry:
        entry = self.head
        self.state.apply(entry)
        self.next = next(self._entries, None)
        return entry

    def record(self, *replayed: Event) -> int:
        for event in replayed:
            recorded = self.head.event
            if _gist(event) != _gist(recorded):
                self._mismatch(recorded, event)
            self.advance()
        return self.state.seq

    def diverge(
        self, what: Subject, detail: str, recorded: str | float | None, replayed: str | float | None
    ) -> NoReturn:
        seq, island = self.head.seq, self.head.event.island
        raise Diverged(
            Divergence(
                seq=seq,
                island=island,
                what=what,
                detail=detail,
                recorded=recorded,
                replayed=replayed,
            )
        )

    def _mismatch(self, recorded: Event, replayed: Event) -> NoReturn:
        what: Subject = "tool_result"
        match recorded:
            case events.Decided():
                what, detail = "decision", "The policy decides otherwise."
            case events.Edited():
                what, detail = "workspace", "The workspace ends up with other files."
            case events.Committed() | events.Migrated():
                what, detail = "commit", "The commit, or what it sets off, is another."
            case _:
                detail = f"`{getattr(recorded, 'tool', 'run_analysis')}` gives another result."
        self.diverge(what, detail, _shown(recorded, replayed), _shown(replayed, recorded))


def _gist(event: Event) -> object:
    """Less what a repeat cannot be held to: a duration, and the rounding of a policy's sums."""
    if isinstance(event, events.Analysed):
        return event.type, event.island  # Its result, which follows, says more than `ok`.
    return event.model_dump(exclude={"assignment": {"reasons"}})


def _shown(event: Event, other: Event) -> str:
    match event:
        case events.Answered(message=result, whole=whole):
            return (
                result.text
                if other.type != event.type or whole is None
                else f"{result.text}\n[all of it: {whole[:12]}]"
            )
        case events.Edited(files=files):
            theirs = getattr(other, "files", {})
            differing = (f"{path} {d[:12]}" for path, d in files.items() if theirs.get(path) != d)
            return "\n".join(differing) or "no such file"
        case events.Decided(assignment=chosen) if other.type == event.type:
            return (
                f"island {chosen.island}, agent {event.agent}: {chosen.move} from commit "
                f"{chosen.commit}. {chosen.instruction or ''}"
            ).strip()
    ours, theirs = event.model_dump(), other.model_dump()
    return ", ".join(f"{key}={value}" for key, value in ours.items() if theirs.get(key) != value)
