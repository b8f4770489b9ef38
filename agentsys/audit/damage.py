"""A journal may have lost rows or been edited. Each event is checked before it is believed."""

from atoll.agentsys.journal.events import Entry, Event
from atoll.agentsys.journal.island import Turn
from atoll.agentsys.journal.state import State
from atoll.agentsys.journal.store import Journal
from atoll.islands.policy import START


def require_sound(entry: Entry, state: State, journal: Journal) -> None:
    """Raise SpecError unless the event can follow those that made `state`."""
    if entry.seq != state.seq + 1 or not _fits(entry.event, state):
        raise journal.damaged_at(entry.seq)


def _fits(event: Event, state: State) -> bool:
    history = state.history
    if event.island is not None and not 0 <= event.island < len(state.islands):
        return False
    if history.ranked < len(history.commits):  # A rescore is followed by each commit's new grade.
        return event.type == "regrade" and event.commit == history.ranked
    turn = None if event.island is None else state.islands[event.island].turn
    return _fits_turn(event, turn) and _fits_run(event, state)


def _fits_turn(event: Event, turn: Turn | None) -> bool:
    match event.type:
        case "prompt" | "reply" | "tool_result":
            return turn is not None and event.previous in (None, turn.agent.last_message)
        case "workspace" | "analysis" | "migration":
            return turn is not None
        case "commit" if turn:
            return event.parent == turn.agent.commit
        case "commit":
            return (event.id, event.parent, event.island) == (START, None, None)
    return True


def _fits_run(event: Event, state: State) -> bool:
    commits = range(len(state.history.commits))
    match event.type:
        case "prepared":
            return not commits and event.task.spec.search.islands == len(state.islands)
        case "resume":
            return event.spec.search == state.spec.search
        case "decision":
            named = (event.assignment.commit, *event.assignment.references)
            return event.assignment.island == event.island and all(one in commits for one in named)
        case "commit":
            return event.id == len(commits) and (event.copy_of is None or event.copy_of in commits)
        case "migration":
            return all(one in commits for one in event.offered)
        case "bill":
            return event.request in state.spending.unbilled
        case "winner":
            return event.commit in commits
    return event.type != "regrade"
