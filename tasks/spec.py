"""The keys of `task.yaml`, with their types and defaults."""

import json
import re
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    field_validator,
)

OFFLINE = "offline"
USUAL_KEYS = {"openai": "OPENAI_API_KEY", "anthropic": "ANTHROPIC_API_KEY"}
"""The variable that holds each provider's key."""


class SpecError(Exception):
    """A wrong spec or call. The message says where, what is wrong and what to do."""


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"cannot be a boolean, but is {json.dumps(value)}")
    return value


def _pair(value: Any) -> Any:
    if not isinstance(value, list | tuple) or len(value) != 2:
        raise ValueError("should be two numbers, as in [0, 100]")
    return [_not_boolean(end) for end in value]


def _rising(ends: tuple[float, float]) -> tuple[float, float]:
    if ends[0] >= ends[1]:
        raise ValueError(f"should be [low, high] with low below high, not {list(ends)}")
    return ends


def _filled(text: str) -> str:
    if not text.strip():
        raise ValueError("cannot be empty")
    return text


def _variable(name: str) -> str:
    # The value is never quoted: it may be a key, pasted in place of its variable's name.
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise ValueError("should be the name of an environment variable, without its value")
    return name


def _requirement(text: str) -> str:
    from packaging.requirements import InvalidRequirement, Requirement

    try:
        Requirement(text)
    except InvalidRequirement:
        raise ValueError(f"should be a package, as in scipy or scipy>=1.11, not {text!r}") from None
    return text


def _journallable(value: Any) -> Any:
    try:
        json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
    except (TypeError, ValueError):
        raise ValueError("can hold only text, finite numbers, booleans, lists and maps") from None
    return value


def _is_http(url: str) -> bool:
    try:
        parts = urlsplit(url)
        located = bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return located and parts.scheme in ("http", "https") and url.isprintable() and " " not in url


Range = Annotated[tuple[float, float], BeforeValidator(_pair), AfterValidator(_rising)]
Name = Annotated[str, AfterValidator(_filled)]
Variable = Annotated[str, AfterValidator(_variable)]
Package = Annotated[str, AfterValidator(_requirement)]
Data = Annotated[Any, AfterValidator(_journallable)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @field_validator("*", mode="before")
    @classmethod
    def _booleans_are_not_numbers(cls, value: Any, info: ValidationInfo) -> Any:
        wanted = cls.model_fields[str(info.field_name)].annotation
        return value if wanted in (bool, bool | None, Any) else _not_boolean(value)


class Objective(Section):
    metric: Name
    goal: Literal["minimize", "maximize"]
    range: Range | None = None
    noisy: bool = False
    repeats: int = Field(10, ge=2, le=1000)
    """Fresh evaluations behind each reported mean, where scores are noisy."""

    @field_validator("goal", mode="before")
    @classmethod
    def _any_spelling(cls, goal: Any) -> Any:
        spelt = re.fullmatch(r"(min|max)(imi[sz]e|imum)?", str(goal).lower())
        return f"{spelt[1]}imize" if spelt else goal

    def fitness(self, score: float) -> float:
        """Orient a score so that higher is better. Everything that ranks commits calls this."""
        return score if self.goal == "maximize" else -score


class Limits(Section):
    seconds: float = Field(60, gt=0)
    analysis_seconds: float = Field(120, gt=0)
    hook_seconds: float | None = Field(None, gt=0)
    """For each of `prepare`, `select` and `report`. By default, the longer of the two above."""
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
    api_key_env: Variable | None = None
    reasoning_effort: str | None = None
    max_output_tokens: int | None = Field(None, ge=16)
    context_tokens: int | None = Field(None, ge=1024)
    price: Price | None = None
    stall_seconds: float = Field(300, gt=0)
    """How long a request may stay silent before it is sent again."""

    @field_validator("name")
    @classmethod
    def _has_provider(cls, name: str) -> str:
        provider, _, model = name.partition("/")
        if name == OFFLINE or (provider in USUAL_KEYS and model.strip()):
            return name
        raise ValueError(
            f"should be offline, openai/MODEL or anthropic/MODEL, not {name!r}. "
            "For another provider or a local server, use openai/MODEL with a base_url"
        )

    @field_validator("base_url")
    @classmethod
    def _is_web_address(cls, url: str | None) -> str | None:
        if url is not None and not _is_http(url):
            raise ValueError("should be an http or https URL, as in http://localhost:8000/v1")
        return url


class Migration(Section):
    interval: int = Field(3, ge=0)
    """An island's own commits between offers; 0 turns migration off."""
    rate: float = Field(0.3, ge=0, le=1)


class Search(Section):
    policy: Name = "tree"
    policy_params: dict[str, Data] = {}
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
    env: list[Variable] = []
    network: bool = False
    slots: int | None = Field(None, ge=1)


class Spec(Section):
    description: str | None = None
    description_file: str | None = None
    program: Name
    editable: list[Name] | None = None
    """Patterns of the paths in a program's folder that agents may change. By default, all."""
    evaluator: Name
    objective: Objective
    public: list[Name] = []
    splits: list[Name] = ["search"]
    features: dict[str, Range | None] = {"code_size": None, "distance": None}
    requirements: list[Package] = []
    harness: str | None = None
    params: dict[str, Data] = {}
    feedback: Literal["guarded", "full"] = "guarded"
    """`full` is for a task with nothing to hide: a candidate's errors always reach the agent."""
    isolation: Literal["separate", "shared"] = "separate"
    """`shared` declares that the evaluator loads the program itself, so scores can be forged."""
    limits: Limits = Limits()
    model: Model = Model()
    island_models: list[Model] = []
    """Dealt to the islands in turn, in place of `model`."""
    judge: Model | None = None
    """Answers the evaluator's `ask_model`. By default, `model`."""
    search: Search = Search()
    budget: Budget = Budget()
    sandbox: Sandbox = Sandbox()

    @field_validator("splits")
    @classmethod
    def _searchable(cls, splits: list[str]) -> list[str]:
        if "search" not in splits:
            raise ValueError("should include search, the split that agents are scored on")
        if len(set(splits)) < len(splits):
            raise ValueError("should name each split once")
        return splits

    def model_of(self, island: int) -> Model:
        models = self.island_models or [self.model]
        return models[island % len(models)]
