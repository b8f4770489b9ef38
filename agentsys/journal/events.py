"""Everything that can happen in a run. Each event is a fact in the past tense."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, NamedTuple, TypeAlias, get_args

from pydantic import BaseModel, ConfigDict, Field

from atoll.agentsys.models.interface import Prompt, Reply, ToolResult, Usage
from atoll.islands.policy import Assignment
from atoll.tasks.spec import Spec

Manifest: TypeAlias = Mapping[str, str]
"""Content hashes by path. The journal holds each content once."""


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Fact(Record):
    island: int | None = None


# The run as a whole


class TaskCopy(Record):
    name: str
    source: str
    spec: Spec
    description: str
    program: Manifest
    main_file: str | None
    public: Manifest
    private: Manifest
    origins: Mapping[str, str]
    notes: tuple[str, ...] = ()


class Started(Fact):
    type: Literal["start"] = "start"
    task: TaskCopy
    secret_seed: int


class Prepared(Fact):
    """The evaluator's `prepare` has had its say, and the agents' instructions are fixed."""

    type: Literal["prepared"] = "prepared"
    task: TaskCopy
    system: str


class Opened(Fact):
    type: Literal["sandbox"] = "sandbox"
    kind: str


class Resumed(Fact):
    type: Literal["resume"] = "resume"
    spec: Spec


class Noted(Fact):
    """Something that the user should know."""

    type: Literal["note"] = "note"
    text: str


class Progressed(Fact):
    """The evaluator's `report` said how far it has got."""

    type: Literal["progress"] = "progress"
    text: str


class Hinted(Fact):
    """The user said something to one island, or to all."""

    type: Literal["hint"] = "hint"
    text: str


class Stopped(Fact):
    type: Literal["stop"] = "stop"
    reason: str
    detail: str = ""


# Turns


class Decided(Fact):
    type: Literal["decision"] = "decision"
    assignment: Assignment
    agent: int


class TurnEnded(Fact):
    """A turn that ends without a commit also retires its agent."""

    type: Literal["turn_end"] = "turn_end"
    cost: float


class Migrated(Fact):
    type: Literal["migration"] = "migration"
    offered: list[int]


# Conversations


class Said(Fact):
    previous: int | None
    """The `seq` of the message before. Forks share everything up to their common message."""


class Prompted(Said):
    type: Literal["prompt"] = "prompt"
    message: Prompt
    purpose: Literal["briefing", "assignment", "hint", "nudge"]
    hints: int = 0
    """How many of the run's hints the agent is now up to date with."""


class Replied(Said):
    type: Literal["reply"] = "reply"
    message: Reply
    ending: Literal["complete", "cut_off", "refused"]
    model: str
    context_tokens: int | None
    """The conversation's size with this reply, by that model's own count."""


class Answered(Said):
    type: Literal["tool_result"] = "tool_result"
    message: ToolResult
    tool: str
    whole: str | None = None
    """The hash of the full text, where the message holds only its head and tail."""


class Compacted(Fact):
    type: Literal["compaction"] = "compaction"
    notebook: str


class Listed(Fact):
    files: Manifest
    """In order of path."""
    base: int | None = Field(default=None, exclude=True)
    """The `seq` of an event with much the same files, so that only the changes need be stored."""


class Edited(Listed):
    type: Literal["workspace"] = "workspace"


class Analysed(Fact):
    type: Literal["analysis"] = "analysis"
    ok: bool
    seconds: float


# Money


class Requested(Fact):
    """Written before a request goes out, with the most that it can cost."""

    type: Literal["request"] = "request"
    model: str
    purpose: Literal["turn", "compaction", "judge"]
    worst_usd: float
    worst: Usage
    window: int | None = None
    """The model's context as the run then believed it, which decides how results are clipped."""


class Billed(Fact):
    type: Literal["bill"] = "bill"
    request: int
    usd: float
    usage: Usage
    assumed: bool = False
    """The provider gave no count, so this is the request's worst case."""
    fault: str | None = None


class Waited(Fact):
    type: Literal["wait"] = "wait"
    reason: str
    seconds: float


class Judged(Fact):
    """A model answered an evaluator."""

    type: Literal["verdict"] = "verdict"
    program: str
    prompt: str
    text: str


# Scores


class Evaluated(Fact):
    """One call of the evaluator."""

    type: Literal["evaluation"] = "evaluation"
    program: str
    split: str
    score: float | None
    seconds: float
    error: str | None = None


class Grade(Record):
    """How a program did on the search split."""

    ok: bool
    score: float | None
    metrics: Mapping[str, float | None] = {}
    features: Mapping[str, float | None] = {}
    feedback: str = ""
    error: str | None = None
    """As the agent was told."""
    blame: Literal["candidate", "evaluator"] | None = None
    detail: str | None = None
    """For the user alone."""
    noisy: bool = False
    """Evaluating it again gave another score."""


class Committed(Listed, Grade):
    type: Literal["commit"] = "commit"
    id: int
    parent: int | None
    message: str
    copy_of: int | None = None


class Rescored(Fact):
    """The user adopted a changed evaluator or data, and every commit's new grade follows."""

    type: Literal["rescore"] = "rescore"
    task: TaskCopy


class Regraded(Fact, Grade):
    type: Literal["regrade"] = "regrade"
    commit: int


class Estimate(Record):
    """A program's score on one split: the mean of fresh evaluations."""

    score: float | None
    metrics: Mapping[str, float | None] = {}
    interval: tuple[float, float] | None = None
    repeats: int = 1
    error: str | None = None


class Concluded(Fact):
    type: Literal["winner"] = "winner"
    commit: int
    best: Mapping[str, Estimate]
    initial: Mapping[str, Estimate]
    noisy: bool
    improved: bool
    artifacts: Manifest


MessageEvent: TypeAlias = Prompted | Replied | Answered

Event: TypeAlias = Annotated[
    Started
    | Prepared
    | Opened
    | Resumed
    | Noted
    | Progressed
    | Hinted
    | Stopped
    | Decided
    | TurnEnded
    | Migrated
    | MessageEvent
    | Compacted
    | Edited
    | Analysed
    | Requested
    | Billed
    | Waited
    | Judged
    | Evaluated
    | Committed
    | Rescored
    | Regraded
    | Concluded,
    Field(discriminator="type"),
]

TYPES: list[str] = [kind.model_fields["type"].default for kind in get_args(get_args(Event)[0])]


class Entry(NamedTuple):
    """An event in its place in the journal."""

    seq: int
    time: float
    """Seconds since the Unix epoch."""
    elapsed: float
    """Seconds that the run has been at work: pauses and a sleeping machine do not count."""
    event: Event

    def as_dict(self) -> dict[str, Any]:
        head = {"seq": self.seq, "time": self.time, "elapsed": self.elapsed}
        return head | self.event.model_dump()
