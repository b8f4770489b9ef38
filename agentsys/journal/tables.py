"""A run as four flat tables, for pandas and for spreadsheets."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias

from atoll.agentsys.journal import events
from atoll.agentsys.journal.encoding import decode_arguments
from atoll.agentsys.journal.events import TYPES, Entry, Event
from atoll.agentsys.journal.island import Turn
from atoll.agentsys.journal.state import TALK, State
from atoll.agentsys.journal.store import Journal
from atoll.agentsys.models.interface import ToolCall, Usage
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
_TOKENS = [kind.name for kind in fields(Usage)]
_WITHOUT_ANALYSES = set(TYPES) - TALK - {"analysis", "evaluation", "migration"}


@dataclass(frozen=True, slots=True)
class Table:
    columns: list[str]
    rows: list[Row]


def read_tables(
    folder: Path, last: int | None = None, *, analyses: bool = True
) -> dict[str, Table]:
    """As of event `last`. Without `analyses`, no conversation needs to be read."""
    with Journal(folder) as journal:
        state = State.at_start(journal)
        tabulator = _Tabulator(journal, state)
        for entry in state.follow(last, () if analyses else _WITHOUT_ANALYSES):
            tabulator.take(entry)
    return {
        name: Table(list(dict.fromkeys(chain(_COLUMNS[name].split(), *rows))), rows)
        for name, rows in tabulator.rows().items()
        if analyses or name != "analyses"
    }


class _Tabulator:
    def __init__(self, journal: Journal, state: State) -> None:
        self._journal = journal
        self._state = state
        self._commits: list[Row] = []
        self._grades: list[Row] = []
        self._analyses: list[Row] = []
        self._requests: dict[int, Row] = {}
        self._decisions: list[Row] = []
        self._calls: dict[int | None, dict[str, ToolCall]] = {}
        self._unanswered: dict[int | None, Row] = {}

    def take(self, entry: Entry) -> None:
        """Called once the state has taken the entry."""
        event = entry.event
        match event.type:
            case "decision":
                self._decisions.append(self._place(entry) | _choice(event))
            case "reply":
                self._calls[event.island] = {call.id: call for call in event.message.calls}
            case "analysis":
                outcome = {"ok": event.ok, "seconds": event.seconds}
                self._unanswered[event.island] = self._place(entry) | outcome
            case "tool_result" if event.island in self._unanswered:
                self._analyses.append(self._unanswered.pop(event.island) | self._script(event))
            case "request":
                asked = {"model": event.model, "purpose": event.purpose}
                self._requests[entry.seq] = self._place(entry) | asked
            case "bill":
                request = self._requests[event.request]
                request |= _cost(event) | {"seconds": entry.elapsed - request["elapsed"]}
                self._count(event)
            case "commit":
                turn = self._turn(event)
                made = {"message": event.message, "agent": turn.agent.id if turn else None}
                self._commits.append(self._place(entry) | made)
                self._grades.append(_grade(event))
                self._count(event)
            case "regrade":
                self._grades[event.commit] = _grade(event)

    def rows(self) -> dict[str, list[Row]]:
        spending = self._state.spending
        # Until its bill comes, a request stands at its worst case, as it does for the cap.
        for seq in spending.unbilled:
            self._requests[seq] |= _cost(spending.worst_bill(seq, None))
        return {
            "commits": list(self._commit_rows()),
            "analyses": self._analyses,
            "requests": list(self._requests.values()),
            "decisions": self._decisions,
        }

    def _turn(self, event: Event) -> Turn | None:
        return None if event.island is None else self._state.islands[event.island].turn

    def _place(self, entry: Entry) -> Row:
        island, turn = entry.event.island, self._turn(entry.event)
        number = turn.number if turn else None
        return {"seq": entry.seq, "elapsed": entry.elapsed, "island": island, "turn": number}

    def _count(self, event: Event) -> None:
        if turn := self._turn(event):
            self._decisions[turn.number] |= {"commits": len(turn.commits), "usd": turn.spent.usd}

    def _script(self, answer: events.Answered) -> Row:
        try:
            call = self._calls[answer.island][answer.message.call]
            code = decode_arguments(call.arguments)["code"]
        except (LookupError, ValueError, TypeError):
            raise SpecError(
                f"{self._journal.path} is damaged: an analysis has no script."
            ) from None
        whole = answer.whole and self._journal.content(answer.whole).decode()
        return {"code": code, "output": whole or answer.message.text}

    def _commit_rows(self) -> Iterator[Row]:
        history, conclusion = self._state.history, self._state.conclusion
        records = set(history.records)
        for commit, made, grade in zip(history.commits, self._commits, self._grades, strict=True):
            yield {
                **made,
                **grade,
                "id": commit.id,
                "parent": commit.parent,
                "copy_of": commit.copy_of,
                "elapsed": commit.elapsed,
                "record": commit in records,
                "winner": conclusion is not None and commit.id == conclusion.commit,
                "run_usd": commit.usd,
            }


def _choice(decision: events.Decided) -> Row:
    choice = decision.assignment
    return {
        "move": str(choice.move),
        "start": choice.commit,
        "agent": decision.agent,
        "instruction": choice.instruction,
        "commits": 0,
        "usd": 0.0,
        **_prefixed("reason", choice.reasons),
    }


def _grade(grade: events.Grade) -> Row:
    told = {"ok": grade.ok, "score": grade.score, "feedback": grade.feedback, "error": grade.error}
    return told | _prefixed("metric", grade.metrics) | _prefixed("feature", grade.features)


def _cost(bill: events.Billed) -> Row:
    tokens = {name: getattr(bill.usage, name) for name in _TOKENS}
    return {"usd": bill.usd, **tokens, "assumed": bill.assumed, "fault": bill.fault}


def _prefixed(prefix: str, values: Mapping[str, object]) -> Row:
    return {f"{prefix}_{name}": value for name, value in values.items()}
