"""What a script is shown, and what it may answer."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, repeat
from typing import Any, Literal, NamedTuple, get_args


class Call(NamedTuple):
    name: str
    arguments: str
    id: str


@dataclass(slots=True)
class Heard:
    role: Literal["user", "assistant", "tool"]
    text: str = ""
    calls: list[Call] = field(default_factory=list)
    reasoning: str = ""


@dataclass(frozen=True)
class Tokens:
    input: int
    """All of it, cached or not."""
    cached_input: int
    cache_write: int
    output: int


@dataclass
class Seen:
    protocol: str
    model: str
    system: str
    messages: list[Heard]
    tools: list[str]
    max_output_tokens: int | None
    headers: dict[str, str]
    """With names in lower case."""
    body: dict[str, Any]
    path: str
    usage: Tokens | None = None
    """What a real service would bill: set once the model starts, even if the stream then breaks."""


@dataclass(frozen=True)
class Say:
    text: str = ""
    calls: Sequence[tuple[str, dict | str]] = ()
    reasoning: str = ""
    ending: Literal["complete", "cut_off", "refused"] = "complete"
    usage: bool | dict = True
    """False leaves it out, and a dict is sent in its place."""
    output_tokens: int | None = None
    call_id: str | None = None
    """One id for every call, as a careless server gives."""


Kind = Literal[
    # An error status.
    "rate_limit", "quota", "server_error", "overloaded", "bad_key", "unknown_model",
    "refused_parameter", "overflow", "redirect",
    # No answer, or half of one.
    "reset", "stall", "stalled_stream", "broken_stream", "short_stream", "error_event", "pings",
    # Status 200, and something wrong.
    "html", "broken_json", "empty", "cut_off", "refusal", "no_usage", "bad_usage",
    # Exactly `status`, `headers` and `body`.
    "raw",
]  # fmt: skip


@dataclass(frozen=True)
class Fail:
    kind: Kind
    retry_after: float | str | None = None
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    body: Any = ""
    """Text, or JSON data."""

    def __post_init__(self):
        if self.kind not in get_args(Kind):
            raise ValueError(f"{self.kind!r} is not one of {get_args(Kind)}")


def in_turn(*answers):
    """A script that gives these answers in order, and then the last for ever."""
    remaining = chain(answers, repeat(answers[-1]))
    return lambda seen: next(remaining)
