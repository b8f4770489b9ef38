"""`atoll log`: the journal, in order."""

import json
import textwrap
from pathlib import Path

from atoll.agentsys.cli.terminal import dollars, duration, inert, number
from atoll.agentsys.journal import events
from atoll.agentsys.journal.encoding import decode_arguments, encode
from atoll.agentsys.journal.events import Entry, Event
from atoll.agentsys.journal.selection import Selection
from atoll.agentsys.models.interface import Reply, ToolCall


def print_log(folder: Path, selection: Selection, *, follow: bool, jsonl: bool) -> None:
    by_name = bool(selection.types or selection.seqs)
    for entry in selection.entries(folder, follow=follow):
        if line := encode(entry.as_dict()) if jsonl else _as_text(entry, by_name):
            print(line, flush=follow)


def _as_text(entry: Entry, by_name: bool) -> str:
    """Bookkeeping is left out, unless it was asked for by name."""
    event = entry.event
    told = _talk(event) or _search(event) or _run(event)
    if not (told or by_name):
        return ""
    told = told or json.dumps(event.model_dump(exclude={"type", "island"}))
    where = "run" if event.island is None else f"island {event.island}"
    first, _, rest = inert(told).strip().partition("\n")
    head = f"{entry.seq:>6} {duration(entry.elapsed):>7}  {where:<9} {event.type:<11} {first}"
    # The margin keeps a line that a model wrote from passing for an event.
    return f"{head}\n{textwrap.indent(rest, '       | ', lambda _: True)}" if rest else head


def _talk(event: Event) -> str | None:
    match event:
        case events.Prompted():
            return f"{event.purpose}\n{event.message.text}"
        case events.Replied():
            return f"{event.model} ({event.ending})\n{_reply(event.message)}"
        case events.Answered():
            return f"{event.tool}\n{event.message.text}"
        case events.Compacted():
            return f"notebook\n{event.notebook}"
        case events.Judged():
            return f"{event.prompt}\n---\n{event.text}"
        case events.Billed() if event.usd or event.fault:
            tokens = f"{event.usage.input:,} tokens in, {event.usage.output:,} out"
            return f"{dollars(event.usd)}, {tokens}\n{event.fault or ''}"
    return None


def _reply(reply: Reply) -> str:
    thinking = f"(thinking) {reply.reasoning}" if reply.reasoning else ""
    return "\n".join(filter(None, [thinking, reply.text, *map(_call, reply.calls)]))


def _call(call: ToolCall) -> str:
    try:
        arguments = decode_arguments(call.arguments).items()
    except (ValueError, AttributeError, RecursionError):
        return f"{call.name} {call.arguments}"
    blocks = {key: value for key, value in arguments if isinstance(value, str) and "\n" in value}
    inline = ", ".join(f"{key}={value!r}" for key, value in arguments if key not in blocks)
    shown = (
        f"\n  {key}:\n{textwrap.indent(text.rstrip(), '    ')}" for key, text in blocks.items()
    )
    return f"{call.name}({inline}){''.join(shown)}"


def _search(event: Event) -> str | None:
    match event:
        case events.Decided(assignment=choice):
            why = ", ".join(
                f"{key} {value if isinstance(value, str) else number(value)}"
                for key, value in choice.reasons.items()
            )
            return f"{choice.move} at commit {choice.commit}, agent {event.agent}  {why}"
        case events.Committed():
            result = number(event.score) if event.ok else "failed"
            return f"{event.id}: {result}  {event.message}\n{event.detail or ''}"
        case events.Regraded():
            result = number(event.score) if event.ok else "failed"
            return f"{event.commit}: {result}\n{event.detail or ''}"
        case events.Migrated():
            return f"offered commits {', '.join(map(str, event.offered))}"
        case events.Evaluated() if event.island is None:
            return f"{event.split}: {number(event.score)}\n{event.error or ''}"
        case events.Concluded():
            return f"commit {event.commit}"
    return None


def _run(event: Event) -> str | None:
    match event:
        case events.Started():
            return f"{event.task.name}, from {event.task.source}"
        case events.Prepared():
            return f"system prompt\n{event.system}"
        case events.Opened():
            return event.kind
        case events.Resumed():
            return f"budget: {event.spec.budget}"
        case events.Rescored():
            return "every commit is evaluated again"
        case events.Noted() | events.Progressed() | events.Hinted():
            return event.text
        case events.Waited():
            return f"{event.seconds:.1f} s: {event.reason}"
        case events.Stopped():
            return f"{event.reason}\n{event.detail}"
    return None
