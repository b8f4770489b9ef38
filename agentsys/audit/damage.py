"""A journal may have lost rows or been edited. Each event is checked before it is believed."""

from atoll.agentsys.journal import events
from atoll.agentsys.journal.events import Entry, Event
from atoll.agentsys.journal.state import State
from atoll.agentsys.journal.store import Journal
from atoll.tasks.spec import SpecError


def require_sound(entry: Entry, state: State, journal: Journal) -> None:
    """Raise SpecError unless the event can follow those that made `state`."""
    if entry.seq != state.seq + 1 or not _fits(entry.event, state):
        raise damaged(journal, entry.seq)


def damaged(journal: Journal, seq: int) -> SpecError:
    return SpecError(f"{journal.path} is damaged: event {seq} does not follow from the rest.")


def _fits(event: Event, state: State) -> bool:
    commits = range(len(state.history.commits))
    if event.island is not None and event.island not in range(len(state.islands)):
        return False
    turn = None if event.island is None else state.islands[event.island].turn
    match event:
        case events.Prepared():
            return not commits and event.task.spec.search.islands == len(state.islands)
        case events.Resumed():
            return event.spec.search == state.spec.search
        case events.Decided(assignment=assignment):
            named = (assignment.commit, *assignment.references)
            return assignment.island == event.island and all(one in commits for one in named)
        case events.Committed() if turn:
            known = event.copy_of is None or event.copy_of in commits
            return known and (event.id, event.parent) == (len(commits), turn.agent.commit)
        case events.Committed():
            return not commits and (event.id, event.parent, event.island) == (0, None, None)
        case events.Said() | events.Edited() | events.Analysed():
            previous = getattr(event, "previous", None)
            return turn is not None and previous in (None, turn.agent.last_message)
        case events.Migrated():
            return turn is not None and all(one in commits for one in event.offered)
        case events.Billed():
            return event.request in state.spending.unbilled
        case events.Rescored():
            return len(event.grades) == len(commits)
    return not isinstance(event, events.Concluded) or event.commit in commits
