"""Turns what a server sent into what the interface promises: clean text, unique ids, no key."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from atoll.agentsys.models.interface import Message, Native, Reply, Response, Tool, ToolCall
from atoll.agentsys.models.wire.base import Draft
from atoll.agentsys.models.wire.history import digest
from atoll.tasks.spec import SHORTEST_SECRET

HIDDEN = "[key]"
LONGEST_REASON = 600


class Scrubber:
    def __init__(self, key: str | None) -> None:
        self._key = key or ""
        spellings = (self._key, json.dumps(self._key)[1:-1])
        self._secrets = spellings if len(self._key) >= SHORTEST_SECRET else ()

    def text(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, HIDDEN)
        if text.isascii():
            return text
        # Joins a surrogate pair that came in two chunks, and replaces any half left over.
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    def arguments(self, text: str) -> str:
        """JSON can spell a key in escapes."""
        if self._secrets and ("\\u" in text or "\\/" in text):
            with suppress(ValueError, RecursionError):
                plain = json.dumps(json.loads(text))
                if any(secret in plain for secret in self._secrets):
                    text = plain
        return self.text(text)

    def reason(self, text: str) -> str:
        """One short line that is safe in a terminal."""
        text = self.text(text)
        if self._key:
            text = re.sub(rf"(?<!\w){re.escape(self._key)}(?!\w)", HIDDEN, text)
        printable = "".join(c if c.isprintable() else " " for c in text[:LONGEST_REASON])
        return " ".join(printable.split()) + ("…" if len(text) > LONGEST_REASON else "")


def finish(draft: Draft, earlier: Sequence[Message], origin: str, scrub: Scrubber) -> Response:
    complete = draft.ending == "complete"
    calls = tuple(_unique_calls(draft.calls, earlier, scrub)) if complete and draft.calls else ()
    native = None
    if complete and draft.native and (calls or draft.text.strip()):
        # Signed content cannot be edited, only left out.
        written = json.dumps(draft.native, ensure_ascii=False)
        native = Native(origin, draft.native) if scrub.text(written) == written else None
    reply = Reply(scrub.text(draft.text), calls, scrub.text(draft.reasoning), native)
    uncounted = draft.usage and draft.usage.output == 0 and (draft.text or draft.calls)
    return Response(reply, None if uncounted else draft.usage, draft.ending)


def with_spoken_call(draft: Draft, tools: Sequence[Tool]) -> Draft:
    """A small model may leave out the tags by which its server would know a reply for a call."""
    if draft.calls or draft.native or not draft.text.lstrip().startswith("{"):
        return draft
    with suppress(ValueError, RecursionError):
        match json.loads(draft.text, strict=False):
            case {"name": name, "arguments": dict(arguments)} if name in [t.name for t in tools]:
                return replace(draft, text="", calls=[ToolCall("", name, json.dumps(arguments))])
    return draft


def _unique_calls(
    calls: Sequence[ToolCall], earlier: Sequence[Message], scrub: Scrubber
) -> Iterator[ToolCall]:
    taken = {"", *(call.id for each in earlier if isinstance(each, Reply) for call in each.calls)}
    for call in calls:
        call_id = scrub.text(call.id)
        while call_id in taken:
            call_id = digest(f"{call_id} {len(taken)}")
        taken.add(call_id)
        yield ToolCall(call_id, scrub.text(call.name), scrub.arguments(call.arguments))
