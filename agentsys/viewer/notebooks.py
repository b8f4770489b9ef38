"""Each island's conversation, as turns of cells: one for each thing said or done.

Cells are made from the journal whenever they are asked for, so no conversation stays in memory.
"""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, MutableSequence
from itertools import islice
from typing import NamedTuple

from atoll.agentsys.journal.encoding import decode_arguments
from atoll.agentsys.journal.events import Entry, Event
from atoll.agentsys.journal.island import Turn
from atoll.agentsys.journal.state import State
from atoll.agentsys.journal.store import Journal
from atoll.agentsys.models.interface import ToolCall
from atoll.agentsys.viewer import documents
from atoll.agentsys.viewer.documents import Document, private

TURNS_PER_PAGE = 10
MOST_HITS = 200
HIT_MARGIN = 80
SEARCHED = ("path", "old", "text", "output")
_NEVER_SHOWN = frozenset({"decision", "request", "workspace", "evaluation"})

FIELDS = {
    "read": {"path": "path"},
    "write": {"path": "path", "content": "text"},
    "edit": {"path": "path", "old": "old", "new": "text"},
    "run_analysis": {"code": "text"},
    "commit": {"message": "text"},
    "read_commit": {"id": "text"},
}
"""By tool: the field of a cell that each argument goes to."""


class Section(NamedTuple):
    turn: Turn
    seqs: MutableSequence[int]
    """Of the events that its cells are made from."""


class Notebooks:
    def __init__(self, journal: Journal, state: State) -> None:
        self._journal = journal
        self._state = state
        self.turn_of: dict[int, Turn] = {}
        """By commit."""
        self._sections = defaultdict[int, list[Section]](list)

    def take(self, entry: Entry) -> None:
        """Called once the state has taken the entry."""
        event, island = entry.event, entry.event.island
        if island is None or (turn := self._state.islands[island].turn) is None:
            return
        match event.type:
            case "decision":
                self._sections[island].append(Section(turn, array("q")))
            case "commit":
                self.turn_of[event.id] = turn
            case "bill" if event.fault is None:
                return
        if event.type not in _NEVER_SHOWN:
            self._sections[island][-1].seqs.append(entry.seq)

    def outline(self, island: int) -> Document:
        """The `seq` at which each page begins."""
        sections = self._sections.get(island, [])
        return {"pages": [section.turn.seq for section in sections[::TURNS_PER_PAGE]]}

    def page(self, island: int, number: int) -> Document:
        first = number * TURNS_PER_PAGE
        sections = self._sections.get(island, [])[first : first + TURNS_PER_PAGE]
        return {
            "turns": [
                documents.turn(turn) | {"cells": list(map(self._with_commit, self._cells(seqs)))}
                for turn, seqs in sections
            ]
        }

    def _cells(self, seqs: Iterable[int]) -> list[Document]:
        cells: list[Document] = []
        calls: list[Document] = []  # Those of the last reply with no result yet. They run in order.
        for seq, _, _, event in self._journal.entries_at(seqs):
            fresh = [{"seq": seq, **cell} for cell in _cells_of(event)]
            cells += fresh
            match event.type:
                case "reply":
                    calls = [cell for cell in fresh if "tool" in cell]
                case "analysis" if calls:
                    calls[0].update(ok=event.ok, seconds=event.seconds)
                case "tool_result" if calls:
                    calls.pop(0).update(end=seq, output=event.message.text, whole=event.whole)
                case "commit" if calls:
                    calls[0].update(kind="commit", commit=event.id)
                case "commit":
                    cells.append(
                        {"seq": seq, "kind": "commit", "commit": event.id, "text": event.message}
                    )
        return cells

    def _with_commit(self, cell: Document) -> Document:
        return cell | {"commit": self.commit(cell["commit"])} if "commit" in cell else cell

    def commit(self, number: int) -> Document:
        return documents.commit(self._state, number, self.turn_of.get(number))

    def search(self, words: str) -> Document:
        hits = list(islice(self._hits(words), MOST_HITS + 1))
        return {"hits": hits[:MOST_HITS], "more": len(hits) > MOST_HITS}

    def _hits(self, words: str) -> Iterator[Document]:
        pattern, likely = re.compile(re.escape(words), re.IGNORECASE), self._journal.may_hold(words)
        for island, sections in sorted(self._sections.items()):
            for turn, seqs in sections:
                for cell in () if likely.isdisjoint(seqs) else self._cells(seqs):
                    text = "\n".join(str(cell.get(field) or "") for field in SEARCHED)
                    if found := pattern.search(text):
                        start, end = max(found.start() - HIT_MARGIN, 0), found.end() + HIT_MARGIN
                        yield {
                            "island": island,
                            "turn": turn.number,
                            "seq": cell.get("end", cell["seq"]),
                            "label": cell.get("tool", cell["kind"]),
                            "text": text[start:end],
                        }


def _cells_of(event: Event) -> Iterator[Document]:
    match event.type:
        case "prompt":
            yield {"kind": event.purpose, "text": event.message.text}
        case "reply":
            reply = event.message
            if reply.reasoning:
                yield {"kind": "reasoning", "text": reply.reasoning}
            if reply.text or not reply.calls:
                yield {"kind": "reply", "text": reply.text, "ending": event.ending}
            for call in reply.calls:
                yield {"tool": call.name, **_call(call)}
        case "compaction":
            yield {"kind": "compaction", "text": event.notebook}
        case "migration":
            yield {"kind": "migration", "offered": event.offered}
        case "verdict":
            yield {"kind": "verdict", "text": private(event.prompt), "output": private(event.text)}
        case "bill" if event.fault is not None:
            yield {"kind": "fault", "text": private(event.fault)}


def _call(call: ToolCall) -> Document:
    try:
        given = decode_arguments(call.arguments)
        fields = {field: str(given[name]) for name, field in FIELDS[call.name].items()}
    except (ValueError, RecursionError, LookupError, TypeError):
        return {"kind": "call", "text": call.arguments}
    # A call is a commit only once the journal holds one.
    return {"kind": "call" if call.name == "commit" else call.name, **fields}
