"""Anthropic's Messages protocol."""

import json
from collections import defaultdict
from typing import Any, ClassVar

from atoll.agentsys.models.interface import Message, Prompt, Reply, Request, Tool, ToolCall, Usage
from atoll.agentsys.models.wire import history
from atoll.agentsys.models.wire.base import (
    Draft,
    Ending,
    Json,
    Reader,
    Wire,
    decode,
    native_of,
    plausible_usage,
    tool_call,
)

BREAKPOINT = {"cache_control": {"type": "ephemeral"}}
THOUGHTS = ("thinking", "redacted_thinking")
DELTA_FIELDS = {
    "text_delta": "text",
    "thinking_delta": "thinking",
    "signature_delta": "signature",
    "input_json_delta": "partial_json",
}
ENDINGS: dict[str | None, Ending] = {
    "max_tokens": "cut_off",
    "model_context_window_exceeded": "cut_off",
    "schema_enforcement_failed": "cut_off",
    "refusal": "refused",
}


class MessagesWire(Wire):
    path = "/v1/messages"
    dispensable: ClassVar = {"cache_control": r"cache_control"}

    def render(self, request: Request) -> Json:
        mark = {} if "cache_control" in self.refused else BREAKPOINT
        messages = self._messages(request)
        # The user turn before the last is where the previous request ended, and so where its
        # cache entry is. The newest breakpoint alone looks back only twenty blocks for it.
        for turn in [turn for turn in messages[-4:] if turn["role"] == "user"]:
            turn["content"][-1] |= mark
        if not self.endpoint.official:
            # llama.cpp hands a list of blocks to the chat template, which may print it as a list.
            for turn in messages:
                if [block["type"] for block in turn["content"]] == ["text"]:
                    turn["content"] = turn["content"][0]["text"]
        body: Json = {
            "model": self.endpoint.model,
            "messages": messages,
            "max_tokens": request.max_output_tokens,
            "stream": True,
        }
        if request.system.strip():
            body["system"] = [_text(request.system) | mark]
        if request.tools:
            body["tools"] = [_tool(tool) for tool in request.tools]
        if self.effort == "none":
            body["thinking"] = {"type": "disabled"}
        elif self.effort:
            body |= {"thinking": {"type": "adaptive"}, "output_config": {"effort": self.effort}}
        return body

    def reader(self, request: Request) -> Reader:
        return MessagesReader()

    def origin(self, request: Request) -> str:
        """Thinking is signed with all that came before it, the system prompt and tools included."""
        opening = json.dumps([request.system, [_tool(tool) for tool in request.tools]])
        return f"{super().origin(request)}:{history.digest(opening)}"

    def _messages(self, request: Request) -> list[Json]:
        origin = self.origin(request)
        turns: list[Json] = []
        for message in request.messages:
            role = "assistant" if isinstance(message, Reply) else "user"
            if not turns or turns[-1]["role"] != role:
                turns.append({"role": role, "content": []})
            turns[-1]["content"] += _blocks(message, origin)
        return turns


def _blocks(message: Message, origin: str) -> list[Json]:
    if isinstance(message, Prompt):
        return [_text(message.text)]
    if isinstance(message, Reply):
        plain = [] if message.calls and not message.text.strip() else [_text(message.text)]
        layout = native_of(message, origin) or plain
        return history.lay_out(layout, "tool_use", message.calls, _call)
    answered, text = history.call_id(message.call), history.filled(message.text)
    return [{"type": "tool_result", "tool_use_id": answered, "content": text}]


def _text(text: str) -> Json:
    return {"type": "text", "text": history.filled(text)}


def _tool(tool: Tool) -> Json:
    schema = dict(tool.parameters)
    return {"name": tool.name, "description": tool.description, "input_schema": schema}


def _call(call: ToolCall) -> Json:
    return {
        "type": "tool_use",
        "id": history.call_id(call.id),
        "name": history.tool_name(call.name),
        "input": history.arguments_object(call),
    }


class MessagesReader(Reader):
    def __init__(self) -> None:
        self._blocks: dict[int, Json] = {}
        self._pieces: defaultdict[tuple[int, str], list[str]] = defaultdict(list)
        self._usage: Json = {}
        self._stop_reason: str | None = None

    def feed(self, event: str, data: str) -> None:
        if data == "[DONE]":
            return
        body = decode(data)
        match body.get("type", event):
            case "content_block_delta":
                if name := DELTA_FIELDS.get(body["delta"]["type"]):
                    self._pieces[body["index"], name].append(body["delta"][name])
            case "content_block_start":
                self._blocks[body["index"]] = body["content_block"]
            case "message_start":
                self._count(body["message"].get("usage"))
                self._usage.pop("output_tokens", None)  # A placeholder until the end.
            case "message_delta":
                self._count(body.get("usage"))
                self._stop_reason = body["delta"].get("stop_reason") or self._stop_reason
                self.finished = self._stop_reason is not None
            case "message_stop":
                self.closed = True

    def load(self, body: Json) -> None:
        self._blocks = dict(enumerate(body["content"]))
        self._count(body.get("usage"))
        self._stop_reason = body.get("stop_reason")
        self.finished = True

    def draft(self) -> Draft:
        for (index, name), pieces in self._pieces.items():
            block = self._blocks[index]
            block[name] = (block.get(name) or "") + "".join(pieces)
        blocks = list(self._blocks.values())
        return Draft(
            text="".join(block["text"] for block in blocks if block["type"] == "text"),
            reasoning="\n\n".join(block["thinking"] for block in blocks if block.get("thinking")),
            calls=[_read_call(block) for block in blocks if block["type"] == "tool_use"],
            native=_layout(blocks),
            usage=_usage(self._usage),
            ending=ENDINGS.get(self._stop_reason, "complete"),
        )

    def _count(self, usage: object) -> None:
        if isinstance(usage, dict):
            self._usage |= {name: count for name, count in usage.items() if count is not None}


def _read_call(block: Json) -> ToolCall:
    arguments = block.get("partial_json") or block.get("input")
    return tool_call(block.get("id"), block.get("name"), arguments)


def _layout(blocks: list[Json]) -> list[Json] | None:
    layout: list[Json] = []
    for block in blocks:
        if block["type"] in THOUGHTS:
            layout.append(block)
        elif block["type"] == "tool_use":
            layout.append({"type": "tool_use"})
        elif block["type"] == "text" and block["text"].strip():
            layout.append(_text(block["text"]))
    # A turn may not end in thinking.
    while layout and layout[-1]["type"] in THOUGHTS:
        layout.pop()
    return layout if any(block["type"] in THOUGHTS for block in layout) else None


def _usage(counts: Json) -> Usage | None:
    """Here `input_tokens` leaves out whatever touched the cache."""
    plain: Any = counts.get("input_tokens")
    read = counts.get("cache_read_input_tokens", 0)
    written = counts.get("cache_creation_input_tokens", 0)
    if not all(type(count) is int for count in (plain, read, written)):
        return None
    return plausible_usage(plain + read + written, read, written, counts.get("output_tokens"))
