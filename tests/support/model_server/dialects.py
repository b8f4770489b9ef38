"""Each protocol's requests read into blocks, and blocks written as its replies."""

import json
import re

from tests.support.model_server.transcript import Block, require

NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


def text_of(content):
    if isinstance(content, list):
        return "".join(part["text"] for part in content)
    return content or ""


def tool_block(tool):
    return Block("tool", json.dumps(tool), name=tool["name"])


def call_block(call_id, name, arguments, longest_id):
    require(NAME.fullmatch(name), f"tool name {name!r} does not match {NAME.pattern}")
    require(len(call_id) <= longest_id, f"call id {call_id!r} is too long")
    # As llama.cpp does, which parses the arguments in a history to fill its template.
    parsed = json.loads(arguments, parse_constant=int)
    require(isinstance(parsed, dict), "tool call arguments must be a JSON object")
    if "\\ud" in arguments:
        json.dumps(parsed, ensure_ascii=False).encode()
    return Block("call", arguments, call_id, name)


class Dialect:
    def __init__(self, chunk_chars, reasoning_field):
        self.chunk_chars, self.reasoning_field = chunk_chars, reasoning_field

    def pieces(self, text):
        return [text[at : at + self.chunk_chars] for at in range(0, len(text), self.chunk_chars)]

    def frame(self, event):
        return f"event: {event['type']}\ndata: {json.dumps(event)}\n\n"

    def error(self, kind, message, **fields):
        return {"error": {"message": message, "type": kind, "param": None, "code": None} | fields}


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


class Responses(Dialect):
    cap_fields = ("max_output_tokens",)
    fields = (*cap_fields, "input", "instructions", "store", "include", "reasoning")

    def read(self, body):
        require(body.get("store") is False, "this server stores nothing: send store=false")
        require(body.get("max_output_tokens", 16) >= 16, "max_output_tokens must be at least 16")
        blocks = [tool_block(tool) for tool in body.get("tools", ())]
        if body.get("instructions"):
            blocks.append(Block("system", body["instructions"]))
        blocks += map(self._block, body["input"])
        for block, after in zip(blocks, [*blocks[1:], None], strict=True):
            followed = block.kind != "reasoning" or (after and after.kind in ("text", "call"))
            require(followed, "reasoning was provided without its required following item")
        return blocks

    def _block(self, item):
        match item.get("type", "message"):
            case "reasoning":
                require(item.get("encrypted_content"), f"item {item['id']} was not found")
                return Block("reasoning", text_of(item["summary"]), proof=item["encrypted_content"])
            case "function_call":
                return call_block(item["call_id"], item["name"], item["arguments"], longest_id=64)
            case "function_call_output":
                return Block("result", text_of(item["output"]), item["call_id"])
        kind = {"user": "user", "assistant": "text"}.get(item["role"], "system")
        return Block(kind, text_of(item["content"]))

    def usage(self, tokens):
        return {
            "input_tokens": tokens.input,
            "output_tokens": tokens.output,
            "total_tokens": tokens.input + tokens.output,
            "input_tokens_details": {"cached_tokens": tokens.cached_input},
            "output_tokens_details": {"reasoning_tokens": 0},
        }

    def whole(self, body, blocks, ending, usage):
        cut = ending == "cut_off"
        return {
            "id": "resp_0",
            "object": "response",
            "model": body["model"],
            "status": "incomplete" if cut else "completed",
            "incomplete_details": {"reason": "max_output_tokens"} if cut else None,
            "error": None,
            "output": [self._item(block, ending) for block in blocks],
            "usage": usage,
        }

    def _item(self, block, ending):
        if block.kind == "reasoning":
            item = {"type": "reasoning", "id": f"rs_{block.proof[:12]}"}
            summary = [{"type": "summary_text", "text": block.text}]
            return item | {"summary": summary, "encrypted_content": block.proof}
        if block.kind == "call":
            item = {"type": "function_call", "id": f"fc_{block.id}", "status": "completed"}
            return item | {"call_id": block.id, "name": block.name, "arguments": block.text}
        part = {"type": "output_text", "text": block.text, "annotations": []}
        content = [{"type": "refusal", "refusal": block.text} if ending == "refused" else part]
        item = {"type": "message", "id": "msg_0", "status": "completed"}
        return item | {"role": "assistant", "content": content}

    def events(self, body, blocks, ending, usage):
        whole = self.whole(body, blocks, ending, usage)
        opening = whole | {"status": "in_progress", "output": [], "usage": None}
        yield {"type": "response.created", "response": opening}
        names = {"reasoning": "reasoning_summary_text", "call": "function_call_arguments"}
        for index, (block, item) in enumerate(zip(blocks, whole["output"], strict=True)):
            blank = self._item(Block(block.kind, "", block.id, block.name, ""), ending)
            yield {"type": "response.output_item.added", "output_index": index, "item": blank}
            delta = f"response.{names.get(block.kind, 'output_text')}.delta"
            for piece in self.pieces(block.text):
                yield {"type": delta, "output_index": index, "item_id": item["id"], "delta": piece}
            yield {"type": "response.output_item.done", "output_index": index, "item": item}
        yield {"type": f"response.{whole['status']}", "response": whole}

    def error_event(self):
        error = {"code": "server_error", "message": "The server had an error while streaming."}
        return {"type": "response.failed", "response": {"status": "failed", "error": error}}


class Messages(Dialect):
    cap_fields = ("max_tokens",)
    fields = (*cap_fields, "messages", "system", "thinking", "output_config")

    def read(self, body):
        require(body["max_tokens"] >= 1, "max_tokens must be at least 1")
        roles = [message["role"] for message in body["messages"]]
        require(roles[0] == roles[-1] == "user", "messages must start and end with the user")
        blocks = [tool_block(tool) for tool in body.get("tools", ())]
        if "system" in body:
            blocks += self._turn("system", body["system"])
        for message in body["messages"]:
            blocks += self._turn(
                "user" if message["role"] == "user" else "text", message["content"]
            )
        marks = sum(block.marked for block in blocks)
        require(marks <= 4, f"A maximum of 4 cache breakpoints may be provided. Found {marks}.")
        return blocks

    def _turn(self, speaker, content):
        parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
        require(parts, "all messages must have non-empty content")
        require(parts[-1]["type"] != "thinking", "the final block cannot be thinking")
        for part in parts:
            block = self._block(speaker, part)
            block.marked = "cache_control" in part
            require(not (block.marked and block.proof), "thinking cannot be a cache breakpoint")
            yield block

    def _block(self, speaker, part):
        match part["type"]:
            case "thinking":
                return Block("reasoning", part["thinking"], proof=part["signature"])
            case "tool_use":
                require(NAME.fullmatch(part["id"]), f"tool_use.id must match {NAME.pattern}")
                arguments = json.dumps(part["input"], ensure_ascii=False)
                return call_block(part["id"], part["name"], arguments, longest_id=64)
            case "tool_result":
                return Block("result", text_of(part.get("content")), part["tool_use_id"])
        require(part["text"].strip(), "text content blocks must contain non-whitespace text")
        return Block(speaker, part["text"])

    def usage(self, tokens):
        return {
            "input_tokens": tokens.input - tokens.cached_input - tokens.cache_write,
            "cache_read_input_tokens": tokens.cached_input,
            "cache_creation_input_tokens": tokens.cache_write,
            "output_tokens": tokens.output,
        }

    def whole(self, body, blocks, ending, usage):
        called = any(block.kind == "call" for block in blocks)
        reasons = {"complete": "tool_use" if called else "end_turn", "cut_off": "max_tokens"}
        return {
            "id": "msg_0",
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": [self._part(block) for block in blocks],
            "stop_reason": reasons.get(ending, "refusal"),
            "usage": usage,
        }

    def _part(self, block):
        if block.kind == "reasoning":
            return {"type": "thinking", "thinking": block.text, "signature": block.proof}
        if block.kind == "text":
            return {"type": "text", "text": block.text}
        try:
            arguments = json.loads(block.text)
        except ValueError:
            arguments = {}
        return {"type": "tool_use", "id": block.id, "name": block.name, "input": arguments}

    def events(self, body, blocks, ending, usage):
        whole = self.whole(body, blocks, ending, usage)
        so_far = usage and usage | {"output_tokens": 1}
        opening = whole | {"content": [], "stop_reason": None, "usage": so_far}
        yield {"type": "message_start", "message": opening}
        yield {"type": "ping"}
        shapes = {
            "reasoning": ("thinking_delta", "thinking"),
            "text": ("text_delta", "text"),
            "call": ("input_json_delta", "partial_json"),
        }
        for index, block in enumerate(blocks):
            blank = self._part(Block(block.kind, "", block.id, block.name, ""))
            yield {"type": "content_block_start", "index": index, "content_block": blank}
            kind, field = shapes[block.kind]
            deltas = [{"type": kind, field: piece} for piece in self.pieces(block.text)]
            if block.proof:
                deltas.append({"type": "signature_delta", "signature": block.proof})
            yield from ({"type": "content_block_delta", "index": index, "delta": d} for d in deltas)
            yield {"type": "content_block_stop", "index": index}
        output = usage and {"output_tokens": usage.get("output_tokens")}
        delta = {"stop_reason": whole["stop_reason"]}
        yield {"type": "message_delta", "delta": delta, "usage": output}
        yield {"type": "message_stop"}

    def error(self, kind, message, **fields):
        return {"type": "error", "error": {"type": kind, "message": message}}

    def error_event(self):
        return self.error("overloaded_error", "Overloaded")


DIALECTS = {"chat": Chat, "responses": Responses, "anthropic": Messages}
