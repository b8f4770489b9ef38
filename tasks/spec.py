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
SHORTEST_SECRET = 8
"""A shorter value is a setting, or a stand-in such as `none`. Hiding it would garble other text."""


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

    if text.lower().endswith(".txt"):  # a valid name, under which anyone may publish a package
        raise ValueError(f"should be a package, not a file. List those of {text!r} here")
    try:
        is_package = Requirement(text).url is None
    except InvalidRequirement:
        is_package = False
    if not is_package:
        raise ValueError(f"should be a package, as in scipy or scipy>=1.11, not {text!r}")
    return text


def _journallable(value: Any) -> Any:
    try:
        json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
    except (TypeError, ValueError):
        raise ValueError("can hold only text, finite numbers, booleans, lists and maps") from None
    return value


def _command(value: Any) -> Any:
    words = value if isinstance(value, list) else [value]
    if not words or not all(type(word) in (str, int) and "\0" not in str(word) for word in words):
        raise ValueError("should be a shell command, or a list of words such as [make, main]")
    _filled(str(words[0]))
    return [str(word) for word in value] if isinstance(value, list) else str(value)


def _cluster(address: str) -> str:
    parts = re.fullmatch(r"(?:\w[\w.-]*|\[[0-9a-f:]+\]):(\d{1,5})", address, re.ASCII)
    if address != "auto" and not (parts and 0 < int(parts[1]) < 1 << 16):
        raise ValueError(
            "should be the HOST:PORT of a running Ray cluster's head, as in head:6379, or auto "
            f"for the one that this machine belongs to, not {address!r}"
        )
    return address


def _importable(name: str) -> str:
    if not name.isidentifier():
        raise ValueError(f"should be a top-level name that is imported, as in mujoco, not {name!r}")
    return name


def _absolute(path: str) -> str:
    if not path.startswith(("/", "~")) or ":" in path or not path.isprintable():
        raise ValueError(f"should be a folder's full path, such as /opt/go, not {path!r}")
    return path


def _plain_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,99}", name):
        raise ValueError("should be a name without slashes, such as images or table.npy")
    return name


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
Command = Annotated[list[str] | str, BeforeValidator(_command)]
PlainName = Annotated[str, AfterValidator(_plain_name)]
Data = Annotated[Any, AfterValidator(_journallable)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @field_validator("*", mode="before")
    @classmethod
    def _booleans_are_not_numbers(cls, value: Any, info: ValidationInfo) -> Any:
        wanted = cls.model_fields[str(info.field_name)].annotation
        return value if wanted in (bool, bool | None, Any) else _not_boolean(value)


class Objective(Section):
    metric: Name
    """The key of the evaluator's result that is the score."""
    goal: Literal["minimize", "maximize"]
    """Whether a lower or a higher score is better."""
    range: Range | None = None
    """`[low, high]` of the score. Without it, policies go by rank."""
    noisy: bool = False
    """Whether the same program can score differently twice."""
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
    """Time for one evaluation, the evaluator's and the program's together."""
    analysis_seconds: float = Field(120, gt=0)
    """Time for one of an agent's analyses."""
    build_seconds: float = Field(120, gt=0)
    """Time for `build`, which does not count toward `seconds`."""
    hook_seconds: float | None = Field(None, gt=0)
    """For `prepare`, `select` and `report`. By default `seconds` or `analysis_seconds`, if more."""
    memory_mb: int = Field(2048, ge=64)
    """Memory for a job and all its processes."""
    processes: int = Field(128, ge=1)
    """Processes and threads of a job."""
    disk_mb: int = Field(1024, ge=1)
    """What a job may write."""
    alone: bool = False
    """Run each evaluation with nothing beside it, for tasks that measure speed."""


class Price(Section):
    """US dollars per million tokens."""

    input: float = Field(ge=0)
    """Dollars per million input tokens."""
    cached_input: float | None = Field(None, ge=0)
    """Dollars per million input tokens that are read from the cache."""
    cache_write: float | None = Field(None, ge=0)
    """Dollars per million input tokens that are written to the cache."""
    output: float = Field(ge=0)
    """Dollars per million output tokens."""


class Model(Section):
    name: str = OFFLINE
    """`openai/MODEL`, `anthropic/MODEL`, or `offline`, a free mutator that is no LLM."""
    base_url: str | None = None
    """An http or https endpoint of your own."""
    protocol: Literal["responses", "chat"] | None = None
    """For `openai/…`. By default Responses, or Chat Completions with a `base_url`."""
    api_key_env: Variable | None = None
    """The variable that holds the key. By default the provider's; with a `base_url`, none."""
    reasoning_effort: str | None = None
    """Passed to the provider, as in `low` or `high`."""
    max_output_tokens: int | None = Field(None, ge=16)
    """The most that one reply may hold."""
    context_tokens: int | None = Field(None, ge=1024)
    """The size of the model's window. By default it is looked up."""
    price: Price | None = None
    """Dollars per million tokens. By default it is looked up."""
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
    """The share of its two neighbours' elites that an island is offered."""


class Search(Section):
    policy: Name = "tree"
    """The scheduler, which decides who takes the next turn, and from which commit."""
    policy_params: dict[str, Data] = {}
    """The policy's own settings."""
    mode: Literal["agent", "one-shot"] = "agent"
    """`one-shot` makes a turn one request without tools."""
    islands: int = Field(3, ge=1, le=1024)
    """How many islands there are, each with one agent at work at a time."""
    analyses_per_commit: int = Field(10, ge=0)
    """Scripts that an agent may run before it must commit; 0 removes the tool."""
    seed: int = Field(0, ge=0)
    """Seeds the policy and the `offline` model."""
    migration: Migration = Migration()
    """How islands pass their best programs on."""
    bins: int = Field(10, ge=1, le=1000)
    """Cells along each axis of a grid."""
    finalists: int = Field(5, ge=1)
    """Commits that are evaluated afresh to pick the winner."""
    compact_tokens: int = Field(40_000, ge=1000)
    """A conversation is compacted after growing by this much, or sooner in a small window."""


class Budget(Section):
    commits: int | None = Field(90, ge=0)
    """Commits of the whole run, failed ones too."""
    usd: float | None = Field(10, ge=0)
    """Dollars for the whole run. More than 10, or null, needs consent."""
    tokens: int | None = Field(None, ge=0)
    """Input and output tokens of the whole run."""
    minutes: float | None = Field(None, gt=0)
    """Running time."""
    target: float | None = None
    """A score that is good enough to stop at."""
    patience: int | None = Field(None, ge=1)
    """Commits in a row without a new best."""


class Sandbox(Section):
    kind: Literal["auto", "docker", "native", "none"] = "auto"
    """How code is isolated. `auto` tries `docker`, then `native`; `none` isolates nothing."""
    image: str | None = None
    """The base image for Docker, with Python 3.11 or later. A Dockerfile gets it as `BASE`."""
    dockerfile: Name | None = None
    """A Dockerfile for the base image, which can copy `public` files. Needs consent."""
    fallback: bool | None = None
    """Whether `auto` may use `native` where Docker fails. By default, yes without a Dockerfile."""
    python: str | None = None
    """The interpreter for `native`, by default Atoll's own. Needs consent."""
    tools: list[Annotated[str, AfterValidator(_absolute)]] = []
    """Toolchain folders that `native` jobs may read, with `bin` on their PATH. Needs consent."""
    env: list[Variable] = []
    """Names of your environment variables to pass in. Needs consent."""
    network: bool = False
    """Whether jobs may use the network. Needs consent."""
    gpu: bool = False
    """Whether jobs may use the machine's NVIDIA GPUs. Needs consent."""
    ray: Annotated[str, AfterValidator(_cluster)] | None = None
    """The address of a Ray cluster that runs the jobs, as in head:6379. Needs consent."""
    slots: int | None = Field(None, ge=1)
    """Jobs that run at once on each machine. By default, one for each core."""


class Dataset(Section):
    path: Name
    """A file or a folder, which is read where it lies and never copied."""
    public: bool = False
    """Whether agents and candidates may read it. By default, only the evaluator may."""
    stamp: str | None = None
    """Filled in by Atoll from the files' names, sizes and times, to notice a change."""


class Spec(Section):
    description: str | None = None
    """What the agents are asked to do."""
    description_file: str | None = None
    """A UTF-8 file in place of `description`."""
    program: Name
    """The starting program: a file or a folder."""
    editable: list[Name] | None = None
    """Patterns of the paths in a program's folder that agents may change. By default, all."""
    build: Command | None = None
    """A shell command or a list of words, run among the program's files before each evaluation."""
    evaluator: Name
    """The Python file that defines `evaluate(candidate, split)`."""
    objective: Objective
    """Which metric is the score, and which way is better."""
    public: list[Name] = []
    """Files, folders and globs that agents and candidates may read. The rest is hidden."""
    data: dict[PlainName, Dataset] = {}
    """Large read-only files and folders, by the name that they open under in the sandbox."""
    splits: list[Name] = ["search"]
    """Must include `search`. `validation` picks the winner; others only score it."""
    features: dict[str, Range | None] = {"code_size": None, "distance": None}
    """Axes of the grid: metrics, `code_size` or `distance`, each with `[low, high]` or null."""
    requirements: list[Package] = []
    """Python packages to install in the sandbox, as in `scipy>=1.11`."""
    withheld: list[Annotated[str, AfterValidator(_importable)]] = []
    """Installed packages that only the evaluator may read, such as the simulator to be imitated."""
    harness: str | None = None
    """Task code that loads beside the candidate, and is as untrusted."""
    params: dict[str, Data] = {}
    """The task's own settings, for its evaluator alone. Files named here are copied."""
    feedback: Literal["guarded", "full"] = "guarded"
    """`full` is for a task with nothing to hide: a candidate's errors always reach the agent."""
    isolation: Literal["separate", "shared"] = "separate"
    """`shared` declares that the evaluator loads the program itself, so scores can be forged."""
    limits: Limits = Limits()
    """Time, memory, processes and disk for each job."""
    model: Model = Model()
    """The model behind the agents."""
    island_models: list[Model] = []
    """Dealt to the islands in turn, in place of `model`."""
    judge: Model | None = None
    """Answers the evaluator's `ask_model`. By default, `model`."""
    search: Search = Search()
    """How the search is organised."""
    budget: Budget = Budget()
    """A run stops at the first of these that it reaches. Null lifts one."""
    sandbox: Sandbox = Sandbox()
    """Where code runs, and what it may use."""

    @field_validator("splits")
    @classmethod
    def _searchable(cls, splits: list[str]) -> list[str]:
        if "search" not in splits:
            raise ValueError(
                "should include search, the split that agents are scored on, as in [search, test]"
            )
        if len(set(splits)) < len(splits):
            raise ValueError("should name each split once")
        return splits

    def model_of(self, island: int) -> Model:
        models = self.island_models or [self.model]
        return models[island % len(models)]
