"""Makes any history acceptable to any server, whichever model wrote it."""

import hashlib
import re
from collections.abc import Callable, Sequence
from functools import lru_cache

from pydantic_core import from_json, to_json

from atoll.agentsys.models.interface import ToolCall
from atoll.agentsys.models.wire.base import Json

PLAIN_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


def filled(text: str) -> str:
    """Servers refuse blank content."""
    return text if text and not text.isspace() else "(empty)"


def digest(text: str) -> str:
    """Nine letters and digits: the strictest form that any server asks of a call id."""
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:9]


def call_id(original: str, allowed: re.Pattern[str] = PLAIN_NAME) -> str:
    return original if allowed.fullmatch(original) else digest(original)


@lru_cache(maxsize=64)
def tool_name(original: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", original)[:64] or "unnamed"


def parsed_arguments(call: ToolCall) -> Json | None:
    """The arguments, if they are an object that the strictest JSON parser accepts."""
    try:
        arguments = from_json(call.arguments.encode(), allow_inf_nan=False)
        if not isinstance(arguments, dict):
            return None
        if not all(isinstance(value, str) for value in arguments.values()):
            from_json(to_json(arguments), allow_inf_nan=False)  # 1e999 was read as infinity.
    except ValueError:
        return None
    return arguments


def arguments_object(call: ToolCall) -> Json:
    """Broken arguments are wrapped, so that the model still sees what it wrote."""
    arguments = parsed_arguments(call)
    if arguments is not None:
        return arguments
    written = call.arguments.encode(errors="replace").decode()
    return {"invalid_json": written} if written.strip() else {}


def arguments_text(call: ToolCall) -> str:
    if parsed_arguments(call) is not None:
        return call.arguments
    return to_json(arguments_object(call)).decode()


def lay_out(
    layout: Sequence[Json],
    slot: str,
    calls: Sequence[ToolCall],
    render: Callable[[ToolCall], Json],
) -> list[Json]:
    """Put calls into a native layout, whose items of type `slot` hold their places in order."""
    pending = iter(calls)
    items = []
    for item in layout:
        if item["type"] != slot:
            items.append(item)
        elif call := next(pending, None):
            items.append(item | render(call))
    return [*items, *map(render, pending)]
