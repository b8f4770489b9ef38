"""A run as four flat tables, for pandas and for spreadsheets."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, TypeAlias

from atoll.agentsys.journal import events
from atoll.agentsys.journal.events import Entry
from atoll.agentsys.journal.state import State
from atoll.agentsys.journal.store import Journal
from atoll.agentsys.models.interface import ToolCall
from atoll.tasks.spec import SpecError

Row: TypeAlias = dict[str, Any]

_COLUMNS = {
    "commits": "id seq elapsed island turn agent parent copy_of ok score record winner message "
    "feedback error run_usd",
    "analyses": "seq elapsed island turn ok seconds code output",
    "requests": "seq elapsed island turn model purpose seconds usd input cached_input cache_write "
    "output assumed fault",
    "decisions": "turn seq elapsed island move start agent instruction commits usd",
}


@dataclass(frozen=True, slots=True)
class Table:
    columns: list[str]
    rows: list[Row]


def read_tables(folder: Path) -> dict[str, Table]:
    with Journal(folder) as journal:
        state = State(State.first_event(journal))
        tabulator = _Tabulator(journal, state)
        for entry in state.follow(journal):
            tabulator.take(entry)
    return {
        name: Table(list(dict.fromkeys([*_COLUMNS[name].split(), *_keys(rows)])), rows)
        for name, rows in tabulator.rows().items()
    }


class _Tabulator:
    def __init__(self, journal: Journal, state: State) -> None:
        self._journal = journal
        self._state = state
        self._analyses: list[Row] = []
        self._requests: dict[int, Row] = {}
        self._decisions: list[Row] = []
        self._calls: dict[int | None, dict[str, ToolCall]] = {}
        self._unanswered: dict[int | None, Row] = {}

    def take(self, entry: Entry) -> None:
        event, place = entry.event, self._place(entry)
        match event:
            case events.Decided(assignment=choice):
                choices = {"move": str(choice.move), "start": choice.commit, "agent": event.agent}
                words = {"instruction": choice.instruction, **_prefixed("reason", choice.reasons)}
                self._decisions.append(place | choices | words)
            case events.Replied():
                self._calls[event.island] = {call.id: call for call in event.message.calls}
            case events.Analysed():
                self._unanswered[event.island] = place | {"ok": event.ok, "seconds": event.seconds}
            case events.Answered() if event.island in self._unanswered:
                self._analyses.append(self._unanswered.pop(event.island) | self._script(event))
            case events.Requested():
                # Until its bill comes, a request stands at its worst case, as it does for the cap.
                worst = _cost(self._state.spending.worst_bill(entry.seq, None))
                asked = {"model": event.model, "purpose": event.purpose}
                self._requests[entry.seq] = place | asked | worst
            case events.Billed():
                request = self._requests[event.request]
                request |= _cost(event) | {"seconds": entry.elapsed - request["elapsed"]}

    def rows(self) -> dict[str, list[Row]]:
        state = self._state
        for turn in [*state.past_turns, *(one.turn for one in state.islands if one.turn)]:
            self._decisions[turn.number] |= {"commits": len(turn.commits), "usd": turn.spent.usd}
        return {
            "commits": list(self._commits()),
            "analyses": self._analyses,
            "requests": list(self._requests.values()),
            "decisions": self._decisions,
        }

    def _place(self, entry: Entry) -> Row:
        island = entry.event.island
        turn = None if island is None else self._state.islands[island].turn
        number = turn.number if turn else None
        return {"seq": entry.seq, "elapsed": entry.elapsed, "island": island, "turn": number}

    def _script(self, answer: events.Answered) -> Row:
        try:
            call = self._calls[answer.island][answer.message.call]
            code = json.loads(call.arguments, strict=False)["code"]
        except (LookupError, ValueError, TypeError):
            raise SpecError(
                f"{self._journal.path} is damaged: an analysis has no script."
            ) from None
        whole = answer.whole and self._journal.content(answer.whole).decode()
        return {"code": code, "output": whole or answer.message.text}

    def _commits(self) -> Iterator[Row]:
        history, conclusion = self._state.history, self._state.conclusion
        records = {commit.id for commit in history.records}
        for commit in history.commits:
            grade, turn = commit.grade, commit.turn
            yield {
                **commit.event.model_dump(include={"id", "island", "parent", "copy_of", "message"}),
                **grade.model_dump(include={"ok", "score", "feedback", "error"}),
                "seq": commit.at.seq,
                "elapsed": commit.at.elapsed,
                "turn": turn.number if turn else None,
                "agent": turn.agent.id if turn else None,
                "record": commit.id in records,
                "winner": conclusion is not None and commit.id == conclusion.commit,
                "run_usd": commit.at.usd,
                **_prefixed("metric", grade.metrics),
                **_prefixed("feature", grade.features),
            }


def _cost(bill: events.Billed) -> Row:
    return {"usd": bill.usd, **asdict(bill.usage), "assumed": bill.assumed, "fault": bill.fault}


def _prefixed(prefix: str, values: Mapping[str, object]) -> Row:
    return {f"{prefix}_{name}": value for name, value in values.items()}


def _keys(rows: list[Row]) -> Iterator[str]:
    return (key for row in rows for key in row)
