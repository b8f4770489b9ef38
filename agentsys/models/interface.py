"""Conversations in a form that belongs to no provider, and what a provider does with them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol, TypeAlias


@dataclass(frozen=True, slots=True)
class Prompt:
    """Said to the model, in the user's role."""

    text: str
    role: Literal["user"] = "user"


@dataclass(frozen=True, slots=True)
class ToolCall:
    id: str
    """Never empty, and unique within its conversation."""
    name: str
    arguments: str
    """As the model wrote them, which need not be JSON."""


@dataclass(frozen=True, slots=True)
class Native:
    """What a provider needs back untouched, such as signed thinking. JSON data."""

    origin: str
    """The protocol and model that wrote it. Any other gets the reply's text and calls alone."""
    content: Any


@dataclass(frozen=True, slots=True)
class Reply:
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    reasoning: str = ""
    """Whatever of its thinking the model showed, for people to read."""
    native: Native | None = None
    role: Literal["assistant"] = "assistant"


@dataclass(frozen=True, slots=True)
class ToolResult:
    call: str
    text: str
    role: Literal["tool"] = "tool"


Message: TypeAlias = Prompt | Reply | ToolResult


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    description: str
    parameters: Mapping[str, Any]
    """A JSON Schema."""


@dataclass(frozen=True, slots=True)
class Trial:
    """A commit that an agent knows of."""

    id: int
    fitness: float | None
    """Higher is better; None for a failure."""
    program: Mapping[str, bytes]
    """The files that may be edited."""


@dataclass(frozen=True, slots=True)
class Situation:
    """What the conversation has told the agent, as data, for a model that cannot read prose."""

    seed: str
    """Differs from turn to turn, and follows from the run's seed."""
    best: Trial
    """The best of the agent's line: its own commits, their ancestors and the starting program."""
    recent: Sequence[Trial]
    """The last commits of that line, oldest first. The workspace began this turn as the last."""
    offers: Sequence[Trial]
    """Migrants last offered to its island, fittest first."""


@dataclass(frozen=True, slots=True)
class Request:
    system: str
    messages: Sequence[Message]
    """Starts with a prompt. Every tool call is answered before the next prompt or reply."""
    tools: Sequence[Tool]
    max_output_tokens: int
    situation: Situation | None = None


@dataclass(frozen=True, slots=True)
class Usage:
    input: int = 0
    """All of it: what was read from the cache or written to it is included."""
    cached_input: int = 0
    cache_write: int = 0
    output: int = 0


@dataclass(frozen=True, slots=True)
class Response:
    reply: Reply
    """May be empty. One that was cut off or refused holds no tool calls."""
    usage: Usage | None
    ending: Literal["complete", "cut_off", "refused"] = "complete"


class ProviderFault(Exception):
    """A request that gave no response. The message is the provider's reason, less any key."""

    def __init__(
        self,
        kind: Literal["passing", "rate_limit", "unreachable", "overflow", "fatal"],
        message: str,
        *,
        maybe_billed: bool = False,
        retry_after: float | None = None,
        context_tokens: int | None = None,
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.maybe_billed = maybe_billed
        """The model may have started work, so the request's worst case counts as spent."""
        self.retry_after = retry_after
        self.context_tokens = context_tokens
        """The window's size, where a server that reports an overflow names it."""


class Provider(Protocol):
    async def complete(self, request: Request) -> Response:
        """Send the request once. Every failure is a `ProviderFault`."""

    async def close(self) -> None: ...
