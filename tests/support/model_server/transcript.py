"""A request as a flat run of blocks: the rules, token counts and cache that all protocols share."""

import hashlib
import json
from dataclasses import dataclass, replace
from itertools import accumulate

from tests.support.model_server.script import Call, Heard

BYTES_PER_TOKEN = 4
FRAMING_BYTES = 12
SHORTEST_CACHED = 1024
OPENAI_CACHE_STEP = 128
LOOK_BACK = 20


class Rejected(Exception):
    """The request breaks a rule of its protocol."""


def require(condition, complaint):
    if not condition:
        raise Rejected(complaint)


@dataclass(slots=True)
class Block:
    kind: str
    """tool, system, user, text (the assistant's), reasoning, call or result."""
    text: str
    id: str = ""
    name: str = ""
    proof: str | None = None
    """The signature or ciphertext that goes with reasoning."""
    marked: bool = False


def tokens(size):
    return -(-size // BYTES_PER_TOKEN)


def fingerprint(*parts):
    return hashlib.sha1("\0".join(parts).encode(errors="replace")).hexdigest()


class Transcript:
    def __init__(self, protocol, model, blocks):
        self.protocol, self.blocks = protocol, blocks
        running = hashlib.sha1(f"{protocol} {model}".encode())
        self.prefixes = [running.hexdigest()]
        """One hash for each length, from no blocks to all of them."""
        sizes = []
        for block in blocks:
            content = (block.name + block.text).encode()
            running.update(f"\0{block.kind} {block.id}\0".encode())
            running.update(content)
            self.prefixes.append(running.hexdigest())
            sizes.append(len(content) + FRAMING_BYTES)
        self.lengths = [tokens(size) for size in accumulate(sizes, initial=0)]
        self.tokens = self.lengths[-1]

    def seal(self, position):
        """What reasoning at this place is bound to: for Claude, everything before it."""
        return self.prefixes[position if self.protocol == "anthropic" else 0]

    def check(self):
        self._check_calls()
        self._check_reasoning()

    def _check_calls(self):
        used, waiting, answering = set(), set(), False
        for block in self.blocks:
            if block.kind == "result":
                require(block.id in waiting, f"result {block.id!r} answers no pending tool call")
                waiting.remove(block.id)
            elif waiting and (answering or block.kind == "user"):
                break
            elif block.kind == "call":
                require(block.id and block.id not in used, "tool call ids must be unique")
                used.add(block.id)
                waiting.add(block.id)
            answering = block.kind == "result"
        require(not waiting, f"tool calls were not answered: {sorted(waiting)}")

    def _check_reasoning(self):
        """A call's id records the reasoning that led to it, so the server needs no memory."""
        start, thought = 0, ""
        for position, block in enumerate(self.blocks):
            if block.kind == "reasoning":
                thought = block.text
                valid = block.proof in (None, fingerprint(self.seal(start), thought))
                require(valid, "invalid signature: the reasoning or what precedes it has changed")
            elif block.kind == "call":
                _, bound, expected = block.id.partition(f"-{self.seal(start)[:8]}")
                intact = not bound or expected == fingerprint(thought)[:8]
                require(intact, f"the reasoning before {block.id} is missing or altered")
            elif block.kind != "text":
                start, thought = position + 1, ""

    def answer(self, say):
        """The blocks of a reply."""
        seal, blocks, suffix = self.seal(len(self.blocks)), [], ""
        if say.reasoning:
            blocks.append(Block("reasoning", say.reasoning, proof=fingerprint(seal, say.reasoning)))
            suffix = f"-{seal[:8]}{fingerprint(say.reasoning)[:8]}"
        if say.text:
            blocks.append(Block("text", say.text))
        for number, (name, arguments) in enumerate(say.calls):
            text = arguments if isinstance(arguments, str) else json.dumps(arguments)
            fresh = f"call_{self.prefixes[-1][:10]}n{number}{suffix}"
            blocks.append(Block("call", text, fresh if say.call_id is None else say.call_id, name))
        return blocks

    def system(self):
        return "\n\n".join(block.text for block in self.blocks if block.kind == "system")

    def messages(self):
        heard = []
        for block in self.blocks:
            if block.kind in ("user", "result"):
                heard.append(Heard("user" if block.kind == "user" else "tool", block.text))
            elif block.kind not in ("system", "tool"):
                if not heard or heard[-1].role != "assistant":
                    heard.append(Heard("assistant"))
                if block.kind == "call":
                    heard[-1].calls.append(Call(block.name, block.text, block.id))
                elif block.kind == "text":
                    heard[-1].text += block.text
                else:
                    heard[-1].reasoning += block.text
        return heard


def size_of(blocks):
    return sum(len(block.text.encode(errors="replace")) for block in blocks)


def truncate(blocks, size):
    kept = []
    for block in blocks:
        if size > 0:
            kept.append(replace(block, text=block.text[:size]))
        size -= len(block.text)
    return kept


class PrefixCache:
    """Entries never expire."""

    def __init__(self):
        self._entries = set()

    def use(self, transcript):
        """Return the tokens read from the cache, and those written to it at a price."""
        if transcript.protocol == "anthropic":
            return self._by_breakpoints(transcript)
        return self._automatic(transcript), 0

    def _automatic(self, transcript):
        end = len(transcript.blocks)
        while end and transcript.prefixes[end] not in self._entries:
            self._entries.add(transcript.prefixes[end])
            end -= 1
        read = transcript.lengths[end]
        return read - read % OPENAI_CACHE_STEP if read >= SHORTEST_CACHED else 0

    def _by_breakpoints(self, transcript):
        lengths, prefixes = transcript.lengths, transcript.prefixes
        marks = [
            end
            for end, block in enumerate(transcript.blocks, 1)
            if block.marked and lengths[end] >= SHORTEST_CACHED
        ]
        searched = [end for mark in marks for end in range(mark, max(mark - LOOK_BACK, 0), -1)]
        read = max((lengths[end] for end in searched if prefixes[end] in self._entries), default=0)
        self._entries.update(prefixes[mark] for mark in marks)
        return read, (lengths[marks[-1]] - read if marks else 0)
