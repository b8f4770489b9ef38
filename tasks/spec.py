"""The keys of `task.yaml`, with their types and defaults."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

OFFLINE = "offline"


class SpecError(Exception):
    """A wrong spec or call. The message says where, what is wrong and what to do."""


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Objective(Section):
    metric: str
    goal: Literal["minimize", "maximize"]
    range: tuple[float, float] | None = None
    noisy: bool = False
    repeats: int = Field(10, ge=2, le=1000)
    """Fresh evaluations behind each reported mean, where scores are noisy."""

    def fitness(self, score: float) -> float:
        """Orient a score so that higher is better. Everything that ranks commits calls this."""
        return score if self.goal == "maximize" else -score


class Limits(Section):
    seconds: float = Field(60, gt=0)
    analysis_seconds: float = Field(120, gt=0)
    memory_mb: int = Field(2048, ge=64)
    processes: int = Field(128, ge=1)
    disk_mb: int = Field(1024, ge=1)
    alone: bool = False
    """Run each evaluation with nothing beside it, for tasks that measure speed."""


class Price(Section):
    """US dollars per million tokens."""

    input: float = Field(ge=0)
    cached_input: float | None = Field(None, ge=0)
    cache_write: float | None = Field(None, ge=0)
    output: float = Field(ge=0)


class Model(Section):
    name: str = OFFLINE
    base_url: str | None = None
    protocol: Literal["responses", "chat"] | None = None
    """For `openai/…`. By default Responses, or Chat Completions with a `base_url`."""
    api_key_env: str | None = None
    reasoning_effort: str | None = None
    max_output_tokens: int | None = Field(None, ge=16)
    context_tokens: int | None = Field(None, ge=1024)
    price: Price | None = None
    stall_seconds: float = Field(300, gt=0)
    """How long a request may stay silent before it is sent again."""


class Migration(Section):
    interval: int = Field(3, ge=0)
    """An island's own commits between offers; 0 turns migration off."""
    rate: float = Field(0.3, ge=0, le=1)


class Search(Section):
    policy: str = "tree"
    policy_params: dict[str, Any] = {}
    mode: Literal["agent", "one-shot"] = "agent"
    islands: int = Field(3, ge=1, le=1024)
    analyses_per_commit: int = Field(10, ge=0)
    seed: int = Field(0, ge=0)
    migration: Migration = Migration()
    bins: int = Field(10, ge=1, le=1000)
    """Cells along each axis of a grid."""
    finalists: int = Field(5, ge=1)
    compact_tokens: int = Field(40_000, ge=1000)
    """A conversation is compacted after growing by this much, or sooner in a small window."""


class Budget(Section):
    commits: int | None = Field(90, ge=0)
    usd: float | None = Field(10, ge=0)
    tokens: int | None = Field(None, ge=0)
    minutes: float | None = Field(None, gt=0)
    target: float | None = None
    patience: int | None = Field(None, ge=1)
    """Commits in a row without a new best."""


class Sandbox(Section):
    kind: Literal["auto", "docker", "native", "none"] = "auto"
    image: str | None = None
    python: str | None = None
    env: list[str] = []
    network: bool = False
    slots: int | None = Field(None, ge=1)


class Spec(Section):
    description: str | None = None
    description_file: str | None = None
    program: str
    evaluator: str
    objective: Objective
    public: list[str] = []
    splits: list[str] = ["search"]
    features: dict[str, tuple[float, float] | None] = {"code_size": None, "distance": None}
    requirements: list[str] = []
    harness: str | None = None
    params: dict[str, Any] = {}
    feedback: Literal["guarded", "full"] = "guarded"
    """`full` is for a task with nothing to hide: a candidate's errors always reach the agent."""
    limits: Limits = Limits()
    model: Model = Model()
    island_models: list[Model] = []
    """Dealt to the islands in turn, in place of `model`."""
    judge: Model | None = None
    """Answers the evaluator's `ask_model`. By default, `model`."""
    search: Search = Search()
    budget: Budget = Budget()
    sandbox: Sandbox = Sandbox()

    def model_of(self, island: int) -> Model:
        models = self.island_models or [self.model]
        return models[island % len(models)]
