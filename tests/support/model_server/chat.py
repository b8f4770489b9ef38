"""Chat Completions."""

import json

from tests.support.model_server.dialect import Dialect, call_block, text_of, tool_block
from tests.support.model_server.transcript import Block, require


class Chat(Dialect):
    cap_fields = ("max_tokens", "max_completion_tokens")
    fields = (*cap_fields, "messages", "stream_options", "reasoning_effort")

    def read(self, body):
        blocks = [tool_block(tool["function"]) for tool in body.get("tools", ())]
        for message in body["messages"]:
            role, text = message["role"], text_of(message.get("content"))
            if role == "assistant":
                blocks += self._assistant(message, text)
            elif role == "tool":
                blocks.append(Block("result", text, message["tool_call_id"]))
            else:
                require(text, f"a {role} message must have content")
                blocks.append(Block("user" if role == "user" else "system", text))
        return blocks

    def _assistant(self, message, text):
        require(text or message.get("tool_calls"), "an assistant message needs content or calls")
        require(message.get("tool_calls") != [], "tool_calls must not be an empty array")
        if thought := message.get(self.reasoning_field):
            yield Block("reasoning", thought)
        if text:
            yield Block("text", text)
        for call in message.get("tool_calls", ()):
            function = call["function"]
            yield call_block(call["id"], function["name"], function["arguments"], longest_id=40)

    def usage(self, tokens):
        return {
            "prompt_tokens": tokens.input,
            "completion_tokens": tokens.output,
            "total_tokens": tokens.input + tokens.output,
            "prompt_tokens_details": {"cached_tokens": tokens.cached_input},
        }

    def whole(self, body, blocks, ending, usage):
        message, calls = {"role": "assistant", "content": None}, []
        for block in blocks:
            if block.kind == "call":
                function = {"name": block.name, "arguments": block.text}
                calls.append({"id": block.id, "type": "function", "function": function})
            else:
                message[self._field(block, ending)] = block.text
        reasons = {"complete": "tool_calls" if calls else "stop", "cut_off": "length"}
        choice = {
            "index": 0,
            "message": message | ({"tool_calls": calls} if calls else {}),
            "finish_reason": reasons.get(ending, "content_filter"),
        }
        head = {"id": "chatcmpl-0", "object": "chat.completion", "created": 0}
        return head | {"model": body["model"], "choices": [choice], "usage": usage}

    def events(self, body, blocks, ending, usage):
        whole = self.whole(body, blocks, ending, usage)
        head = whole | {"object": "chat.completion.chunk", "choices": [], "usage": None}

        def chunk(delta, reason=None):
            return head | {"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}

        yield chunk({"role": "assistant", "content": ""})
        for block in blocks:
            if block.kind != "call":
                field = self._field(block, ending)
                yield from (chunk({field: piece}) for piece in self.pieces(block.text))
        for index, call in enumerate(whole["choices"][0]["message"].get("tool_calls", ())):
            opening = call | {"index": index, "function": call["function"] | {"arguments": ""}}
            yield chunk({"tool_calls": [opening]})
            for piece in self.pieces(call["function"]["arguments"]):
                yield chunk({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
        yield chunk({}, whole["choices"][0]["finish_reason"])
        if usage and body.get("stream_options", {}).get("include_usage"):
            yield head | {"usage": usage}
        yield "[DONE]"

    def _field(self, block, ending):
        if block.kind == "reasoning":
            return self.reasoning_field
        return "refusal" if ending == "refused" else "content"

    def frame(self, event):
        return f"data: {event if isinstance(event, str) else json.dumps(event)}\n\n"

    def error_event(self):
        return self.error("server_error", "The server had an error while streaming.")
