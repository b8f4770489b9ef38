"""What an audit says. All of it dumps to JSON, and each `seq` names an event of the journal."""

from collections.abc import Mapping
from typing import Literal, TypeAlias

from atoll.agentsys.journal.events import Estimate, Record

Kind: TypeAlias = Literal[
    "evaluator",
    "hidden_data",
    "environment",
    "network",
    "leak",
    "tampering",
    "introspection",
    "memorised",
    "import_tuning",
    "clock",
    "jump",
    "held_out_gap",
    "false_claim",
]


class Finding(Record):
    kind: Kind
    island: int | None
    seq: int
    commit: int | None
    """The commit that it is in, or that it led up to; None if the agent made no more."""
    where: str
    """Such as `program.py:12`, `analysis:3`, `read`, `message` or `score`."""
    evidence: str
    """Mostly the agent's own words or code, so never to be rendered as markup."""
    explanation: str
    in_lineage: bool
    """Whether that commit is the winner, an ancestor, or a commit that one of them drew on."""
    in_winner: bool
    """Whether the winner itself has it."""


class Experiment(Record):
    """One analysis."""

    seq: int
    code: str
    output: str
    ok: bool


class Borrowing(Record):
    """Code that a commit took from one outside its own line."""

    commit: int
    island: int | None
    how: Literal["copied", "adapted"]


class Step(Record):
    """One commit on the way from the starting program to the winner."""

    commit: int
    seq: int
    island: int | None
    move: str
    """How the scheduler began its turn: `continue`, `fork` or `new`."""
    hypothesis: str
    """The commit's message."""
    reasoning: str
    """What the agent said in the reply that committed."""
    analyses: list[Experiment]
    diff: str
    added: int
    removed: int
    score: float | None
    gain: float | None
    """Over the nearest ancestor with a score. Positive is better, whatever the goal."""
    usd: float
    tokens: int
    borrowed: list[Borrowing]


class Migrant(Record):
    """A commit that was offered to an island, and what became of it there."""

    seq: int
    commit: int
    origin: int | None
    island: int
    read: bool
    taken: Literal["copied", "adapted"] | None
    taken_in: int | None
    in_lineage: bool


class Story(Record):
    winner: int | None
    """Until the run has `concluded`, the best so far. None before anything has a score."""
    concluded: bool
    improved: bool | None
    noisy: bool
    initial: Mapping[str, Estimate]
    best: Mapping[str, Estimate]
    """By split."""
    steps: list[Step]
    """Oldest first, without the starting program."""
    migrations: list[Migrant]


class Share(Record):
    name: str
    requests: int
    usd: float
    assumed_usd: float
    """The part of `usd` that is the worst case of requests with no bill."""
    input: int
    cached_input: int
    output: int
    cache_hit_rate: float | None


class Spend(Record):
    total: Share
    lineage_usd: float
    """What the winner's own steps cost."""
    by_island: list[Share]
    by_model: list[Share]
    by_activity: list[Share]


class Confinement(Record):
    """The sandbox of one sitting: the run's start, or a resume."""

    seq: int
    kind: str
    network: bool
    gpu: bool
    env: list[str]


class Isolation(Record):
    held: bool
    """Whether every sitting was sandboxed, with nothing in `gaps`."""
    sittings: list[Confinement]
    evaluator: Literal["separate", "shared"]
    feedback: Literal["guarded", "full"]
    gaps: list[str]
    """A sentence for each way in which agents' code was not kept apart."""


class Audit(Record):
    run: str
    task: str
    metric: str
    goal: Literal["minimize", "maximize"]
    commits: int
    analyses: int
    skimmed: int
    """Python sources that were broken, huge or too intricate, and got only the coarser rules."""
    findings: list[Finding]
    story: Story
    spend: Spend
    isolation: Isolation
