"""OpenAI's Responses."""

from tests.support.model_server.dialect import Dialect, call_block, text_of, tool_block
from tests.support.model_server.transcript import Block, require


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
