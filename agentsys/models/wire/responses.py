"""OpenAI's Responses protocol, with nothing stored on the server."""

from typing import ClassVar

from atoll.agentsys.models.interface import Prompt, Reply, Request, Tool, ToolCall
from atoll.agentsys.models.wire import history
from atoll.agentsys.models.wire.base import (
    Draft,
    Ending,
    Json,
    Reader,
    ServerError,
    Wire,
    decode,
    native_of,
    openai_usage,
    tool_call,
)

LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")
KEPT_FIELDS = {
    "reasoning": ("type", "id", "summary", "content", "encrypted_content"),
    "message": ("type", "id", "role", "status", "phase", "content"),
    "function_call": ("type", "id"),
}


class ResponsesWire(Wire):
    path = "/responses"
    dispensable: ClassVar = {"include": r"(?i)encrypted.content is not supported|\Winclude['\"`)]"}

    def render(self, request: Request) -> Json:
        body: Json = {
            "model": self.endpoint.model,
            "input": self._input(request),
            "max_output_tokens": request.max_output_tokens,
            "store": False,
            "stream": True,
        }
        if "include" not in self.refused:
            body["include"] = ["reasoning.encrypted_content"]
        if request.system.strip():
            body["instructions"] = request.system
        if request.tools:
            body["tools"] = [_tool(tool) for tool in request.tools]
        if self.effort:
            body["reasoning"] = {"effort": self.effort}
        return body

    def reader(self, request: Request) -> Reader:
        return ResponsesReader(request.max_output_tokens)

    def _input(self, request: Request) -> list[Json]:
        origin = self.origin(request)
        items: list[Json] = []
        for message in request.messages:
            if isinstance(message, Reply):
                layout = native_of(message, origin) or _plain_layout(message, len(items))
                items += history.lay_out(layout, "function_call", message.calls, _call)
            elif isinstance(message, Prompt):
                items.append({"role": "user", "content": history.filled(message.text)})
            else:
                call_id, text = history.call_id(message.call), history.filled(message.text)
                items.append({"type": "function_call_output", "call_id": call_id, "output": text})
        return items


def _tool(tool: Tool) -> Json:
    return {
        "type": "function",
        "name": tool.name,
        "description": tool.description,
        "parameters": dict(tool.parameters),
        "strict": False,
    }


def _plain_layout(reply: Reply, position: int) -> list[Json]:
    """In the full form of an output message: each server insists on a different part of it."""
    if reply.calls and not reply.text.strip():
        return []
    content = [{"type": "output_text", "text": history.filled(reply.text), "annotations": []}]
    item = {"type": "message", "id": f"msg_{position}", "status": "completed"}
    return [item | {"role": "assistant", "content": content}]


def _call(call: ToolCall) -> Json:
    return {
        "type": "function_call",
        "call_id": history.call_id(call.id),
        "name": history.tool_name(call.name),
        "arguments": history.arguments_text(call),
    }


class ResponsesReader(Reader):
    def __init__(self, output_cap: int) -> None:
        self._output_cap = output_cap
        self._items: list[Json] = []
        self._response: Json = {}

    def feed(self, event: str, data: str) -> None:
        # Every item comes again whole, so its pieces need not even be parsed.
        if event.endswith(".delta") or data == "[DONE]":
            return
        body = decode(data)
        kind = body.get("type", event)
        if kind == "response.output_item.done":
            self._items.append(body["item"])
        elif kind in LAST_EVENTS:
            self.load({"output": []} | body["response"])

    def load(self, body: Json) -> None:
        if body.get("status") not in ("completed", "incomplete", None) or body.get("error"):
            raise ServerError(body.get("error") or f"the response is {body.get('status')}")
        self._items = body["output"] or self._items
        self._response = body
        self.finished = self.closed = True

    def draft(self) -> Draft:
        parts = [part for item in self._of_type("message") for part in item.get("content") or ()]
        thoughts = [
            part["text"]
            for item in self._of_type("reasoning")
            for part in item.get("summary") or item.get("content") or ()
        ]
        draft = Draft(
            text="".join(part.get("text") or part.get("refusal") or "" for part in parts),
            reasoning="\n\n".join(thoughts),
            calls=[
                tool_call(item.get("call_id"), item.get("name"), item.get("arguments"))
                for item in self._of_type("function_call")
            ],
            native=self._layout(),
            usage=openai_usage(self._response.get("usage"), "input_tokens", "output_tokens"),
        )
        refused = any(part.get("type") == "refusal" for part in parts)
        draft.ending = "refused" if refused else self._ending(draft)
        return draft

    def _of_type(self, kind: str) -> list[Json]:
        return [item for item in self._items if item["type"] == kind]

    def _ending(self, draft: Draft) -> Ending:
        if self._response.get("status") == "incomplete":
            reason = (self._response.get("incomplete_details") or {}).get("reason")
            return "refused" if reason == "content_filter" else "cut_off"
        # llama.cpp calls a reply completed even when the cap ended it.
        at_cap = draft.usage is not None and draft.usage.output >= self._output_cap
        whole = bool(draft.calls) and history.parsed_arguments(draft.calls[-1]) is not None
        return "cut_off" if at_cap and not whole else "complete"

    def _layout(self) -> list[Json] | None:
        layout = [
            {name: item[name] for name in KEPT_FIELDS[item["type"]] if item.get(name) is not None}
            for item in self._items
            if item["type"] in KEPT_FIELDS
        ]
        # Reasoning is refused without the item that it led to.
        while layout and layout[-1]["type"] == "reasoning":
            layout.pop()
        thoughts = [item for item in layout if item["type"] == "reasoning"]
        # With nothing stored, an id alone refers to nothing.
        if not all(item.get("encrypted_content") or item.get("content") for item in thoughts):
            return None
        return layout if thoughts or any("phase" in item for item in layout) else None
