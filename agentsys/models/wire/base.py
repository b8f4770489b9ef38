"""What every wire format provides."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, TypeAlias

from pydantic_core import from_json

from atoll.agentsys.models.endpoint import Endpoint
from atoll.agentsys.models.interface import Reply, Request, ToolCall, Usage

Json: TypeAlias = dict[str, Any]
Ending: TypeAlias = Literal["complete", "cut_off", "refused"]

MOST_PLAUSIBLE_TOKENS = 100_000_000


@dataclass
class Draft:
    """A reply as the server gave it: its call ids may be empty or repeated."""

    text: str = ""
    reasoning: str = ""
    calls: list[ToolCall] = field(default_factory=list)
    native: Any = None
    usage: Usage | None = None
    ending: Ending = "complete"


class ServerError(Exception):
    """An error that came under status 200."""

    def __init__(self, body: object) -> None:
        self.body = body


class Reader(ABC):
    """Builds one reply. Data of the wrong shape raises whichever error Python gives for it."""

    finished = False
    """The reply itself is whole, though its usage may be yet to come."""
    closed = False
    """The stream has nothing more to say."""

    @abstractmethod
    def feed(self, event: str, data: str) -> None:
        """Take one server-sent event."""

    @abstractmethod
    def load(self, body: Json) -> None:
        """Take a reply that came in one piece."""

    @abstractmethod
    def draft(self) -> Draft: ...


class Wire(ABC):
    path: ClassVar[str]
    dispensable: ClassVar[Mapping[str, str]]
    """Fields that nobody asked for, each with a pattern for a server's complaint about it."""

    def __init__(self, endpoint: Endpoint, effort: str | None) -> None:
        self.endpoint = endpoint
        self.effort = effort
        self.refused: frozenset[str] = frozenset()
        """The dispensable fields that this server has complained of."""

    @abstractmethod
    def render(self, request: Request) -> Json:
        """The request's body. More messages only ever add to its end, so that prefixes cache."""

    @abstractmethod
    def reader(self, request: Request) -> Reader: ...

    def origin(self, request: Request) -> str:
        """Names whoever can take back the native content of a reply to this request."""
        return f"{self.endpoint.protocol}:{self.endpoint.host}:{self.endpoint.model}"


def native_of(reply: Reply, origin: str) -> Any:
    return reply.native.content if reply.native and reply.native.origin == origin else None


def decode(data: str | bytes) -> Json:
    """Parse an event or a body, and raise the error that it holds, if any."""
    try:
        body: Json = from_json(data)
    except ValueError:  # The fast parser stops at half of a surrogate pair, which a chunk may be.
        body = json.loads(data)
    if body.get("error") or "error" in (body.get("type"), body.get("object")):
        raise ServerError(body)
    return body


def as_written(arguments: object) -> str:
    """Some servers send arguments as an object."""
    return arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)


def tool_call(call_id: object, name: object, arguments: object) -> ToolCall:
    return ToolCall(str(call_id or ""), str(name or ""), as_written(arguments or {}))


def plausible_usage(total: Any, read: Any, written: Any, output: Any) -> Usage | None:
    """Counts that cannot be true are as good as none."""
    counts = (total, read or 0, written or 0, output)
    if not all(type(count) is int and 0 <= count <= MOST_PLAUSIBLE_TOKENS for count in counts):
        return None
    usage = Usage(*counts)
    return usage if usage.input >= max(1, usage.cached_input + usage.cache_write) else None


def openai_usage(usage: Any, input_name: str, output_name: str) -> Usage | None:
    if not isinstance(usage, dict):
        return None
    details = usage.get(f"{input_name}_details")
    cache = details if isinstance(details, dict) else {}
    given, output, total = usage.get(input_name), usage.get(output_name), usage.get("total_tokens")
    # Some servers bill reasoning, but count it only in the total.
    if isinstance(given, int) and isinstance(output, int) and isinstance(total, int):
        output = max(output, total - given)
    read, written = cache.get("cached_tokens"), cache.get("cache_write_tokens")
    return plausible_usage(given, read, written, output)
