"""Anthropic's Messages."""

import json

from tests.support.model_server.dialect import NAME, Dialect, call_block, text_of, tool_block
from tests.support.model_server.transcript import Block, require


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
