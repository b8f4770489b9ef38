"""Chat Completions: the common ground of local servers and gateways."""

import re
from dataclasses import dataclass, field
from typing import Any, ClassVar

from atoll.agentsys.models.interface import Prompt, Reply, Request, Tool, ToolCall
from atoll.agentsys.models.wire import history
from atoll.agentsys.models.wire.base import (
    Draft,
    Ending,
    Json,
    Reader,
    ServerError,
    Wire,
    as_written,
    decode,
    native_of,
    openai_usage,
    tool_call,
)

# Some models are trained on ids such as `functions.write:0`, and need them back as they were.
CALL_ID = re.compile(r"[A-Za-z0-9_.:-]{1,40}")
REASONING_FIELDS = ("reasoning_content", "reasoning")
ENDINGS: dict[str | None, Ending] = {
    "length": "cut_off",
    "model_length": "cut_off",
    "content_filter": "refused",
}
FAILED = ("error", "abort", "insufficient_system_resource")


class ChatWire(Wire):
    path = "/chat/completions"
    dispensable: ClassVar = {
        "stream_options": r"stream_options|include_usage",
        "max_tokens": r"(?i)(unsupported|not supported).*max_completion_tokens",
    }

    def render(self, request: Request) -> Json:
        modern = self.endpoint.official or "max_tokens" in self.refused
        body: Json = {
            "model": self.endpoint.model,
            "messages": self._messages(request),
            "max_completion_tokens" if modern else "max_tokens": request.max_output_tokens,
            "stream": True,
        }
        if "stream_options" not in self.refused:
            body["stream_options"] = {"include_usage": True}
        if request.tools:
            body["tools"] = [_tool(tool) for tool in request.tools]
        if self.effort:
            body["reasoning_effort"] = self.effort
        return body

    def reader(self, request: Request) -> Reader:
        return ChatReader()

    def _messages(self, request: Request) -> list[Json]:
        origin = self.origin(request)
        messages: list[Json] = []
        if request.system.strip():
            messages.append({"role": "system", "content": request.system})
        for message in request.messages:
            if isinstance(message, Reply):
                messages.append(_assistant(message, native_of(message, origin) or {}))
                continue
            text = history.filled(message.text)
            if not isinstance(message, Prompt):
                answered = history.call_id(message.call, CALL_ID)
                messages.append({"role": "tool", "tool_call_id": answered, "content": text})
            elif messages and messages[-1]["role"] == "user":
                # Many chat templates insist that the roles alternate.
                messages[-1]["content"] += f"\n\n{text}"
            else:
                messages.append({"role": "user", "content": text})
        return messages


def _tool(tool: Tool) -> Json:
    schema = dict(tool.parameters)
    function = {"name": tool.name, "description": tool.description, "parameters": schema}
    return {"type": "function", "function": function}


def _assistant(reply: Reply, native: Json) -> Json:
    text = reply.text if reply.calls else history.filled(reply.text)
    message: Json = {"role": "assistant", "content": text}
    if reply.calls:
        message["tool_calls"] = [_call(call) for call in reply.calls]
    if native:
        if native["reasoning_field"]:
            message[native["reasoning_field"]] = reply.reasoning
        for call, extra in zip(message.get("tool_calls", ()), native["extras"], strict=False):
            call.update(extra)
    return message


def _call(call: ToolCall) -> Json:
    function = {"name": history.tool_name(call.name), "arguments": history.arguments_text(call)}
    return {"id": history.call_id(call.id, CALL_ID), "type": "function", "function": function}


@dataclass
class _PartialCall:
    id: Any = None
    name: Any = None
    arguments: list[str] = field(default_factory=list)
    extra: Json = field(default_factory=dict)
    """A signature that the server wants back with the call."""


class ChatReader(Reader):
    def __init__(self) -> None:
        self._text: list[str] = []
        self._reasoning: list[str] = []
        self._reasoning_field: str | None = None
        self._calls: list[_PartialCall] = []
        self._open_calls: dict[object, _PartialCall] = {}
        self._usage: object = None
        self._finish_reason: str | None = None
        self._refused = False

    def feed(self, event: str, data: str) -> None:
        if data.strip() == "[DONE]":
            self.closed = True
            # A gateway may close a broken stream politely, but it has no usage to report.
            self.finished |= self._usage is not None
            return
        chunk = decode(data)
        self._usage = chunk.get("usage") or self._usage
        if choices := chunk.get("choices"):
            self._add(choices[0].get("delta") or {})
            self._end(choices[0])

    def load(self, body: Json) -> None:
        choice = body["choices"][0]
        message = choice["message"]
        calls = [call | {"index": at} for at, call in enumerate(message.get("tool_calls") or ())]
        self._add(message | {"tool_calls": calls})
        self._end(choice)
        self._usage = body.get("usage")
        self.finished = True

    def draft(self) -> Draft:
        extras = [call.extra for call in self._calls]
        native = {"reasoning_field": self._reasoning_field, "extras": extras}
        return Draft(
            text="".join(self._text),
            reasoning="".join(self._reasoning),
            calls=[tool_call(call.id, call.name, "".join(call.arguments)) for call in self._calls],
            native=native if self._reasoning_field or any(extras) else None,
            usage=openai_usage(self._usage, "prompt_tokens", "completion_tokens"),
            ending="refused" if self._refused else ENDINGS.get(self._finish_reason, "complete"),
        )

    def _end(self, choice: Json) -> None:
        if reason := choice.get("finish_reason"):
            if reason in FAILED:
                raise ServerError(choice.get("error") or f"the reply ended with {reason!r}")
            self._finish_reason = reason
            self.finished = True

    def _add(self, delta: Json) -> None:
        if content := delta.get("content"):
            if isinstance(content, list):
                content = "".join(part.get("text", "") for part in content)
            self._text.append(content)
        if refusal := delta.get("refusal"):
            self._text.append(refusal)
            self._refused = True
        for name in REASONING_FIELDS:
            if isinstance(thought := delta.get(name), str):
                self._reasoning_field = self._reasoning_field or name
                if name == self._reasoning_field:
                    self._reasoning.append(thought)
        for piece in delta.get("tool_calls") or ():
            self._add_to_call(piece)

    def _add_to_call(self, piece: Json) -> None:
        function = piece.get("function") or {}
        name, given_id = function.get("name"), piece.get("id")
        call = self._open_calls.get(piece.get("index"))
        # Some servers give every call the same index, or none.
        if call is None or (name and call.name and given_id and given_id != call.id):
            call = self._open_calls[piece.get("index")] = _PartialCall()
            self._calls.append(call)
        call.id, call.name = call.id or given_id, call.name or name
        if (arguments := function.get("arguments")) is not None:
            call.arguments.append(as_written(arguments))
        if "extra_content" in piece:
            call.extra = {"extra_content": piece["extra_content"]}
