"""A dialect reads one protocol's requests into blocks, and writes blocks as its replies."""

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
