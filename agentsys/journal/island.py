"""An island's agent and its turn, as the journal leaves them."""

from dataclasses import dataclass, field

from atoll.agentsys.journal.events import Event, Manifest
from atoll.agentsys.journal.spending import Tally
from atoll.islands.policy import Assignment


@dataclass(slots=True)
class Agent:
    id: int
    commit: int
    """Its last commit, or the one that it began from."""
    workspace: Manifest
    workspace_seq: int
    """Of the event that lists it. Commits keep these numbers, and forks read the rest back."""
    last_message: int | None = None
    notebook: str = ""
    notebook_seq: int | None = None


@dataclass(slots=True)
class Turn:
    number: int
    seq: int
    """Of its decision."""
    assignment: Assignment
    agent: Agent
    commits: list[int] = field(default_factory=list)
    spent: Tally = field(default_factory=Tally)
    answered: Tally = field(default_factory=Tally)
    """Less the requests that were lost, whose worst case says nothing about the agent."""
    replies: int = 0
    idle_replies: int = 0
    """Replies in a row without a tool call."""
    cut_off_replies: int = 0
    compactions: int = 0
    analyses: int = 0
    """Since the last commit."""
    announced: bool = False
    """Whether the agent has been told its assignment."""

    def apply(self, seq: int, event: Event) -> None:
        agent = self.agent
        match event.type:
            case "prompt":
                agent.last_message = seq
                self.announced |= event.purpose in ("briefing", "assignment")
            case "reply":
                agent.last_message = seq
                self.replies += 1
                self.cut_off_replies += event.ending == "cut_off"
                self.idle_replies = 0 if event.message.calls else self.idle_replies + 1
            case "tool_result":
                agent.last_message = seq
            case "compaction":
                agent.notebook, agent.notebook_seq = event.notebook, seq
                self.compactions += 1
            case "workspace":
                agent.workspace, agent.workspace_seq = event.files, seq
            case "analysis":
                self.analyses += 1
            case "bill":
                self.spent.add(event)
                if event.fault is None:
                    self.answered.add(event)
            case "commit":
                self.commits.append(event.id)
                agent.commit = event.id
                self.analyses = 0


@dataclass(frozen=True, slots=True)
class PastTurn:
    """Enough to tell a policy of it again."""

    seq: int
    """Of its decision."""
    cost: float
    commits: tuple[int, ...]


@dataclass(slots=True)
class Island:
    id: int
    agent: Agent | None = None
    turn: Turn | None = None
    commits: int = 0
    offers: list[int] = field(default_factory=list)
    """The latest migrants."""
    offered: set[int] = field(default_factory=set)
