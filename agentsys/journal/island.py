"""An island's agent and its turn, as the journal leaves them."""

from dataclasses import dataclass, field

from atoll.agentsys.journal import events
from atoll.agentsys.journal.events import Event, Manifest
from atoll.agentsys.journal.spending import Tally
from atoll.islands.policy import Assignment


@dataclass(slots=True)
class Agent:
    id: int
    commit: int
    """Its last commit, or the one that it began from."""
    workspace: Manifest
    last_message: int | None
    notebook: str = ""


@dataclass(slots=True)
class Turn:
    number: int
    seq: int
    """Of its decision. The island's events from there to `last_seq` are the turn's."""
    assignment: Assignment
    agent: Agent
    last_seq: int = 0
    cost: float = 0.0
    """As the policy is told it, once the turn is over."""
    commits: list[int] = field(default_factory=list)
    spent: Tally = field(default_factory=Tally)
    answered: Tally = field(default_factory=Tally)
    """Less the requests that were lost, whose worst case says nothing about the agent."""
    replies: int = 0
    idle_replies: int = 0
    """Replies in a row without a tool call."""
    analyses: int = 0
    """Since the last commit."""
    announced: bool = False
    """Whether the agent has been told its assignment."""

    def apply(self, seq: int, event: Event) -> None:
        self.last_seq = seq
        if isinstance(event, events.Said):
            self.agent.last_message = seq
        match event:
            case events.Prompted(purpose="briefing" | "assignment"):
                self.announced = True
            case events.Replied():
                self.replies += 1
                self.idle_replies = 0 if event.message.calls else self.idle_replies + 1
            case events.Compacted():
                self.agent.notebook = event.notebook
            case events.Edited():
                self.agent.workspace = event.files
            case events.Analysed():
                self.analyses += 1
            case events.Billed():
                self.spent.add(event)
                if event.fault is None:
                    self.answered.add(event)
            case events.Committed():
                self.commits.append(event.id)
                self.agent.commit = event.id
                self.analyses = 0


@dataclass(slots=True)
class Island:
    id: int
    agent: Agent | None = None
    turn: Turn | None = None
    commits: int = 0
    offers: list[int] = field(default_factory=list)
    """The latest migrants."""
    offered: set[int] = field(default_factory=set)
